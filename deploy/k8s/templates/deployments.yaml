{{- range $name, $service := include "topmast.deployments" . | fromJson }}
{{- $this := list $ $name }}
{{- $triton := eq $name "triton" }}
{{- $weights := and $.Values.weights (has $name (list "detector" "triton")) }}
{{- $scaled := and $.Values.keda.enabled $service.stage }}
{{- $env := dict
  "TOPMAST_HOST" "0.0.0.0"
  "TOPMAST_TLS_CERT" "/tls/tls.crt"
  "TOPMAST_TLS_KEY" "/tls/tls.key"
  "TOPMAST_CA" "/tls/ca.crt"
  "TOPMAST_THREADS" $service.threads
  "TOPMAST_DRAIN_SECONDS" ($scaled | ternary $.Values.keda $.Values).drainSeconds
  "TOPMAST_NATS_URL" ($.Values.nats.url | default (printf "tls://%s-nats:4222" $.Release.Name))
  "TOPMAST_NATS_REPLICAS" $.Values.nats.streamReplicas
  "TOPMAST_MINIO_URL" ($.Values.minio.url | default (printf "https://%s-minio:9000" $.Release.Name))
  "TOPMAST_MINIO_BUCKET" $.Values.minio.bucket
}}
{{- $secrets := list "NATS_USER" "NATS_PASSWORD" "MINIO_USER" "MINIO_PASSWORD" "METRICS_TOKEN" }}
{{- if $weights }}{{ $_ := set $env "TOPMAST_WEIGHTS" "/weights" }}{{ end }}
{{- if $triton }}
  {{- $secrets = list "TRITON_TOKEN" }}
  {{- if $service.gpus }}
    {{- $_ := mergeOverwrite $service.resources (dict "limits" (dict $service.gpuResource $service.gpus)) }}
  {{- end }}
{{- else if and (eq $name "detector") $.Values.triton.enabled }}
  {{- $secrets = append $secrets "TRITON_TOKEN" }}
  {{- $_ := set $env "TOPMAST_TRITON" (printf "%s-triton:7400" $.Release.Name) }}
{{- end }}
{{- $env = mergeOverwrite $env $.Values.env $service.env }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "topmast.metadata" $this | nindent 2 }}
spec:
  {{- if not $scaled }}
  replicas: {{ $service.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- include "topmast.labels" $this | nindent 6 }}
  template:
    metadata:
      labels: {{- include "topmast.labels" $this | nindent 8 }}
      annotations: {{ toJson $service.podAnnotations }}
    spec:
      {{- include "topmast.pod" $ | nindent 6 }}
      # So that the pause process reaps what a killed stage had started.
      shareProcessNamespace: true
      terminationGracePeriodSeconds: {{ addf $env.TOPMAST_DRAIN_SECONDS 30 | int64 }}
      nodeSelector: {{ toJson $service.nodeSelector }}
      tolerations: {{ toJson $service.tolerations }}
      {{- with $service.runtimeClassName }}
      runtimeClassName: {{ . }}
      {{- end }}
      containers:
        - name: {{ $name }}
          image: {{ $service.image | quote }}
          args: [serve, {{ $name }}]
          {{- include "topmast.container" $ | nindent 10 }}
          resources: {{ toJson $service.resources }}
          env:
            {{- range $variable, $value := $env }}
            - name: {{ $variable }}
              {{- /* Through JSON, or a large number would be written with an exponent. */}}
              value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
            {{- end }}
            {{- range $secrets }}
            {{- include "topmast.secretVariable" (list $ (print "TOPMAST_" .)) | nindent 12 }}
            {{- end }}
          ports:
            - { name: grpc, containerPort: 7400 }
          {{- if $triton }}
          # Triton listens once its models are loaded. Kubernetes' gRPC probe has no TLS.
          startupProbe: { tcpSocket: { port: grpc }, periodSeconds: 5, failureThreshold: 120 }
          readinessProbe: { tcpSocket: { port: grpc } }
          livenessProbe: { tcpSocket: { port: grpc }, failureThreshold: 6 }
          {{- else }}
            - { name: metrics, containerPort: 7401 }
          startupProbe:
            httpGet: { scheme: HTTPS, port: metrics, path: /livez }
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: { scheme: HTTPS, port: metrics, path: /readyz }
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { scheme: HTTPS, port: metrics, path: /livez }
            timeoutSeconds: 5
            failureThreshold: 6
          {{- end }}
          volumeMounts:
            - { name: tls, mountPath: /tls, readOnly: true }
            - { name: scratch, mountPath: /tmp }
            {{- if $weights }}
            - { name: weights, mountPath: /weights, readOnly: true }
            {{- end }}
            {{- if $triton }}
            - { name: shared-memory, mountPath: /dev/shm }
            {{- end }}
            {{- range $service.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - { name: tls, secret: { secretName: {{ include "topmast.tls" $ }} } }
        - { name: scratch, emptyDir: { sizeLimit: {{ $service.scratch }} } }
        {{- if $weights }}
        - {{ merge (dict "name" "weights") $.Values.weights | toJson }}
        {{- end }}
        {{- if $triton }}
        - { name: shared-memory, emptyDir: { medium: Memory, sizeLimit: {{ $service.sharedMemory }} } }
        {{- end }}
        {{- range $service.volumes }}
        - {{ toJson . }}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "topmast.metadata" $this | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "topmast.labels" $this | nindent 6 }}
{{- end }}
