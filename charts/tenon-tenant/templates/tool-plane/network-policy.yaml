{{- $plane := include "tenon.plane" . | fromYaml }}
{{- if $plane.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "tenon.metadata" (list . (print $plane.prefix "tools")) }}
spec:
  podSelector:
    matchLabels:
      {{- include "tenon.labels" . | nindent 6 }}
      tenon/plane: tools
  policyTypes: [Ingress, Egress]
  {{- with .Values.networkPolicy.monitoring }}
  ingress:
    - { from: {{ toJson . }}, ports: [{ port: 9464 }] }
  {{- end }}
  egress:
    - to: {{ toJson .Values.networkPolicy.dns }}
      ports: [{ port: 53, protocol: UDP }, { port: 53 }]
    {{- range $component, $port := dict "nats" 4222 "gateway" 7701 }}
    - ports: [{ port: {{ $port }} }]
      to:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: {{ $plane.controlNamespace | quote }} }
          podSelector:
            matchLabels:
              app.kubernetes.io/instance: {{ $plane.controlRelease | quote }}
              app.kubernetes.io/component: {{ $component }}
    {{- end }}
    {{- $rules := $plane.egress }}
    {{- with $plane.publicPorts }}
    {{- $private := list "10.0.0.0/8" "100.64.0.0/10" "169.254.0.0/16" "172.16.0.0/12" "192.168.0.0/16" }}
    {{- $public := list (dict "ipBlock" (dict "cidr" "0.0.0.0/0" "except" $private)) (dict "ipBlock" (dict "cidr" "2000::/3")) }}
    {{- $rules = append $rules (dict "to" $public "ports" .) }}
    {{- end }}
    {{- range $rules }}
    - to: {{ toJson .to }}
      ports:
        {{- range .ports }}
        {{- if eq (int .) 15128 }}
        {{- fail "Port 15128 is the sandbox proxy's. Opening it would let commands get around the proxy." }}
        {{- end }}
        - port: {{ . }}
        {{- end }}
    {{- end }}
{{- end }}
