{{- $ports := dict }}
{{- range $name, $_ := include "topmast.deployments" . | fromJson }}
  {{- $_ := set $ports $name (dict "grpc" 7400) }}
{{- end }}
{{- if not .Values.nats.url }}{{ $_ := set $ports "nats" (dict "nats" 4222) }}{{ end }}
{{- if not .Values.minio.url }}{{ $_ := set $ports "minio" (dict "https" 9000) }}{{ end }}
{{- range $name, $own := omit $ports "orchestrator" }}
---
apiVersion: v1
kind: Service
metadata: {{- include "topmast.metadata" (list $ $name) | nindent 2 }}
spec:
  type: {{ eq $name "gateway" | ternary $.Values.gatewayServiceType "ClusterIP" }}
  selector: {{- include "topmast.labels" (list $ $name) | nindent 4 }}
  ports:
    {{- range $portName, $port := $own }}
    - { name: {{ $portName }}, port: {{ $port }} }
    {{- end }}
{{- end }}
---
# The gateway's metrics, apart from its API so that a load balancer does not publish them.
apiVersion: v1
kind: Service
metadata: {{- include "topmast.metadata" (list $ "metrics") | nindent 2 }}
spec:
  selector: {{- include "topmast.labels" (list $ "gateway") | nindent 4 }}
  ports: [{ name: metrics, port: 7401 }]
