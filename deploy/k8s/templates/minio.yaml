{{- if not .Values.minio.url }}
{{- $this := list $ "minio" }}
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "topmast.metadata" $this | nindent 2 }}
spec:
  serviceName: {{ include "topmast.name" $this }}
  selector:
    matchLabels: {{- include "topmast.labels" $this | nindent 6 }}
  template:
    metadata:
      labels: {{- include "topmast.labels" $this | nindent 8 }}
    spec:
      {{- include "topmast.pod" . | nindent 6 }}
      containers:
        - name: minio
          image: {{ .Values.minio.image | quote }}
          args: [server, --certs-dir, /certs, /data/objects]
          {{- include "topmast.container" . | nindent 10 }}
          resources: {{ toJson .Values.minio.resources }}
          env:
            {{- include "topmast.secretVariable" (list $ "MINIO_ROOT_USER" "TOPMAST_MINIO_USER") | nindent 12 }}
            {{- include "topmast.secretVariable" (list $ "MINIO_ROOT_PASSWORD" "TOPMAST_MINIO_PASSWORD") | nindent 12 }}
            - { name: MINIO_BROWSER, value: "off" }
            - { name: MINIO_UPDATE, value: "off" }
            - { name: HOME, value: /tmp }
          ports: [{ name: https, containerPort: 9000 }]
          readinessProbe:
            httpGet: { scheme: HTTPS, port: https, path: /minio/health/ready }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { scheme: HTTPS, port: https, path: /minio/health/live }
            initialDelaySeconds: 30
            timeoutSeconds: 5
            failureThreshold: 6
          volumeMounts:
            - { name: tls, mountPath: /certs, readOnly: true }
            - { name: scratch, mountPath: /tmp }
            - { name: data, mountPath: /data }
      volumes:
        - name: tls
          secret:
            secretName: {{ include "topmast.tls" . }}
            items: # by MinIO's names; it wants the folder CAs, and could not make it here
              - { key: tls.crt, path: public.crt }
              - { key: tls.key, path: private.key }
              - { key: ca.crt, path: CAs/ca.crt }
        - { name: scratch, emptyDir: {} }
  {{- include "topmast.claim" $this | nindent 2 }}
{{- end }}
