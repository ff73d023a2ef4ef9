{{- if not .Values.nats.url }}
{{- $this := list $ "nats" }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "topmast.metadata" $this | nindent 2 }}
data:
  nats.conf: {{ .Files.Get "files/nats.conf" | quote }}
---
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
      annotations: { checksum/config: {{ .Files.Get "files/nats.conf" | sha256sum | quote }} }
    spec:
      {{- include "topmast.pod" . | nindent 6 }}
      containers:
        - name: nats
          image: {{ .Values.nats.image | quote }}
          args: [--config, /config/nats.conf]
          {{- include "topmast.container" . | nindent 10 }}
          resources: {{ toJson .Values.nats.resources }}
          env:
            {{- include "topmast.secretVariable" (list $ "TOPMAST_NATS_USER") | nindent 12 }}
            {{- include "topmast.secretVariable" (list $ "TOPMAST_NATS_PASSWORD") | nindent 12 }}
          ports: [{ name: nats, containerPort: 4222 }]
          # After a write to a full disk JetStream hangs, and /jsz with it, but not /healthz.
          {{- $check := "exec: { command: [wget, -q, -O, /dev/null, 'http://127.0.0.1:8222/healthz'] }" }}
          {{- $works := replace "healthz" "jsz" $check }}
          startupProbe: { {{ $check }}, periodSeconds: 5, failureThreshold: 120 }
          readinessProbe: { {{ $check }}, timeoutSeconds: 5 }
          livenessProbe: { {{ $works }}, timeoutSeconds: 5, failureThreshold: 6 }
          volumeMounts:
            - { name: config, mountPath: /config, readOnly: true }
            - { name: tls, mountPath: /tls, readOnly: true }
            - { name: data, mountPath: /data }
      volumes:
        - { name: config, configMap: { name: {{ include "topmast.name" $this }} } }
        - { name: tls, secret: { secretName: {{ include "topmast.tls" . }} } }
  {{- include "topmast.claim" $this | nindent 2 }}
{{- end }}
