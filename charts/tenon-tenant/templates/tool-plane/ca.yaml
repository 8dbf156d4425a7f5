{{- if and .Values.ca.bundle (not .Values.ca.existingConfigMap) }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "tenon.metadata" (list . (include "tenon.caConfigMap" .)) }}
data:
  ca.crt: {{ .Values.ca.bundle | quote }}
{{- end }}
