{{- with .Values.ingress }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "tenon.metadata" (list $ $.Release.Name) }}
  annotations: {{- toYaml .annotations | nindent 4 }}
spec:
  {{- with .className }}
  ingressClassName: {{ . | quote }}
  {{- end }}
  {{- if .tlsSecret }}
  tls: [{ hosts: [{{ .host | quote }}], secretName: {{ .tlsSecret | quote }} }]
  {{- end }}
  rules:
    - host: {{ required "ingress.host: name the host at which users reach Tenon." .host | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: { service: { name: {{ $.Release.Name }}-gateway, port: { name: http } } }
{{- end }}
{{- end }}
