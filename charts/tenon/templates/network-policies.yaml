{{- $ours := include "tenon.labels" . | fromYaml }}
{{- $control := dict "podSelector" (dict "matchLabels" (merge (dict "tenon/plane" "control") $ours)) }}
{{- $migration := dict "podSelector" (dict "matchLabels" (include "tenon.selector" (list . "migrate") | fromYaml)) }}
{{- $steps := dict "podSelector" (dict "matchLabels" (merge (dict "tenon/plane" "step") $ours)) }}
{{- $pool := dict "podSelector" (dict "matchLabels" (merge (dict "tenon/plane" "tools") $ours)) }}
{{- $tenants := dict
  "namespaceSelector" (dict "matchLabels" (dict "tenon/control-plane" .Release.Namespace))
  "podSelector" (dict "matchLabels" (dict "tenon/plane" "tools")) }}
{{- $clients := .Values.networkPolicy.clients -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "tenon.metadata" (list . (print .Release.Name "-default-deny")) }}
spec:
  podSelector: { matchLabels: {{ toJson $ours }} }
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "tenon.metadata" (list . (print .Release.Name "-control")) }}
spec:
  podSelector:
    matchLabels: {{ toJson $ours }}
    matchExpressions: [{ key: tenon/plane, operator: In, values: [control, step] }]
  policyTypes: [Ingress, Egress]
  {{- with .Values.networkPolicy.monitoring }}
  ingress:
    - { from: {{ toJson . }}, ports: [{ port: 9464 }] }
  {{- end }}
  egress:
    - to: {{ toJson .Values.networkPolicy.dns }}
      ports: [{ port: 53, protocol: UDP }, { port: 53 }]
    - to: [{ podSelector: { matchLabels: {{ toJson $ours }} } }]
    {{- range .Values.networkPolicy.egress }}
    - {{ toJson . }}
    {{- end }}
{{- /* Who may reach each port of each component. An empty list is anyone. */}}
{{- range $component, $ports := dict
  "gateway" (dict "7700" (empty $clients | ternary list (append $clients $steps)) "7701" (list $pool $tenants))
  "nats" (dict "4222" (list $control $pool $tenants))
  "postgres" (dict "5432" (list $control $migration))
  "valkey" (dict "6379" (list $control)) }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "tenon.metadata" (list $ (printf "%s-%s" $.Release.Name $component)) }}
spec:
  podSelector:
    matchLabels: {{- include "tenon.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- range $port, $peers := $ports }}
    - ports: [{ port: {{ $port }} }]
      {{- with $peers }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
{{- end }}
