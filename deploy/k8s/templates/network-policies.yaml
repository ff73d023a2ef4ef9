{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- if and (or $.Values.nats.url $.Values.minio.url) (not .egress) }}
  {{- fail "networkPolicy.egress must allow the way to an external NATS or MinIO" }}
{{- end }}
{{- $release := dict "podSelector" (dict "matchLabels" (include "topmast.release" $ | fromYaml)) }}
{{- $detector := dict "podSelector" (dict "matchLabels" (include "topmast.labels" (list $ "detector") | fromYaml)) }}
{{- /* For each component: who may reach which port. */}}
{{- $doors := dict }}
{{- range $name, $service := include "topmast.deployments" $ | fromJson }}
  {{- $policy := $.Values.networkPolicy }}
  {{- $clients := $service.stage | ternary $policy.stageClients list }}
  {{- if eq $name "gateway" }}{{ $clients = $policy.gatewayClients }}{{ end }}
  {{- $_ := set $doors $name (dict "7400" $clients "7401" $policy.scrapers) }}
{{- end }}
{{- if $.Values.triton.enabled }}{{ $_ := set $doors "triton" (dict "7400" (list $detector)) }}{{ end }}
{{- if not $.Values.nats.url }}{{ $_ := set $doors "nats" (dict "4222" (append .natsClients $release)) }}{{ end }}
{{- if not $.Values.minio.url }}{{ $_ := set $doors "minio" (dict "9000" (list $release)) }}{{ end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "topmast.metadata" (list $ "default") | nindent 2 }}
spec:
  podSelector: {{ toJson $release.podSelector }}
  policyTypes: [Ingress, Egress]
  egress:
    - to: [{{ toJson $release }}]
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- range .egress }}
    - {{ toJson . }}
    {{- end }}
{{- range $name, $ports := $doors }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "topmast.metadata" (list $ $name) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "topmast.labels" (list $ $name) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- range $port, $peers := $ports }}
    {{- /* A rule with no peers would admit everyone. */}}
    {{- if $peers }}
    - { from: {{ toJson $peers }}, ports: [{ port: {{ $port }} }] }
    {{- end }}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
