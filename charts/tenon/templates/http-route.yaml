{{- with .Values.httpRoute }}
{{- if .enabled }}
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {{- include "tenon.metadata" (list $ $.Release.Name) }}
spec:
  parentRefs: {{ .parentRefs | default nil | required "httpRoute.parentRefs: name the Gateway." | toJson }}
  hostnames: [{{ required "httpRoute.host: name the host at which users reach Tenon." .host | quote }}]
  rules:
    - backendRefs: [{ name: {{ $.Release.Name }}-gateway, port: 7700 }]
      # A stream lasts as long as its run.
      timeouts: { request: 0s }
{{- end }}
{{- end }}
