{{- /*
KEDA's own JetStream scaler needs NATS's monitoring port, which takes no credentials, and would
miss the tasks that a job holds back to let others take turns. The gateway counts those too.
*/}}
{{- if .Values.keda.enabled }}
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {{- include "topmast.metadata" (list $ "metrics") | nindent 2 }}
spec:
  secretTargetRef:
    - { parameter: token, name: {{ include "topmast.credentials" . }}, key: TOPMAST_METRICS_TOKEN }
    # Newer releases of KEDA ignore this without a client certificate, and need it in /custom/ca.
    - { parameter: ca, name: {{ include "topmast.tls" . }}, key: ca.crt }
{{- range $name, $service := include "topmast.deployments" . | fromJson }}
{{- if $service.stage }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "topmast.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef: { name: {{ include "topmast.name" (list $ $name) }} }
  minReplicaCount: {{ $service.replicas }}
  maxReplicaCount: {{ $service.maxReplicas }}
  pollingInterval: {{ $.Values.keda.pollingSeconds }}
  triggers:
    - type: metrics-api
      authenticationRef: { name: {{ include "topmast.name" (list $ "metrics") }} }
      metadata:
        url: https://{{ include "topmast.name" (list $ "metrics") }}.{{ $.Release.Namespace }}.svc:7401/metrics
        authMode: bearer
        format: prometheus
        valueLocation: topmast_queue_depth{service="{{ $name }}"}
        targetValue: {{ $.Values.keda.tasksPerWorker | quote }}
{{- end }}
{{- end }}
{{- end }}
