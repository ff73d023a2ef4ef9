{{/* Those that take a list take (list $ NAME). */}}

{{- define "topmast.name" -}}
{{ (first .).Release.Name }}-{{ last . }}
{{- end }}

{{- define "topmast.release" -}}
app.kubernetes.io/name: topmast
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "topmast.labels" -}}
{{ include "topmast.release" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "topmast.metadata" -}}
name: {{ include "topmast.name" . }}
labels: {{- include "topmast.labels" . | nindent 2 }}
{{- end }}

{{- define "topmast.credentials" -}}
{{ required "secrets.credentials must name a secret; there is no default password" .Values.secrets.credentials }}
{{- end }}

{{- define "topmast.tls" -}}
{{ required "secrets.tls must name a secret; nothing listens without TLS" .Values.secrets.tls }}
{{- end }}

{{/* Takes (list $ VARIABLE [KEY]). */}}
{{- define "topmast.secretVariable" -}}
- name: {{ index . 1 }}
  valueFrom:
    secretKeyRef: { name: {{ include "topmast.credentials" (first .) }}, key: {{ last . }} }
{{- end }}

{{/* The restricted Pod Security level. Service links would pass for TOPMAST_* settings. */}}
{{- define "topmast.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "topmast.container" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{/* The settings of each Deployment, by name, as JSON. */}}
{{- define "topmast.deployments" -}}
{{- $all := dict }}
{{- $chosen := deepCopy .Values.services }}
{{- if .Values.triton.enabled }}{{ $_ := set $chosen "triton" .Values.triton }}{{ end }}
{{- range $name, $own := $chosen }}
{{- $stage := not (has $name (list "gateway" "orchestrator" "triton")) }}
{{- $_ := set $all $name (mergeOverwrite (deepCopy $.Values.defaults) (dict "image" $.Values.image "stage" $stage) $own) }}
{{- end }}
{{- toJson $all }}
{{- end }}

{{/* Takes (list $ NAME), for nats or minio. */}}
{{- define "topmast.claim" -}}
{{- $server := index (first .).Values (last .) -}}
volumeClaimTemplates:
  - metadata: { name: data }
    spec:
      accessModes: [ReadWriteOnce]
      {{- with $server.storageClass }}
      storageClassName: {{ . }}
      {{- end }}
      resources: { requests: { storage: {{ $server.storage }} } }
{{- end }}
