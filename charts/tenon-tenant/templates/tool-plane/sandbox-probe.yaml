{{- $plane := include "tenon.plane" . | fromYaml }}
{{- if $plane.enabled }}
apiVersion: v1
kind: Pod
metadata:
  name: {{ $plane.prefix }}sandbox-probe
  namespace: {{ include "tenon.namespace" . | quote }}
  labels: {{- include "tenon.podLabels" (list . "sandbox-probe" "tools") | nindent 4 }}
  annotations:
    helm.sh/hook: test
spec:
  restartPolicy: Never
  {{- include "tenon.toolPod" (list . "sandbox-probe" $plane.executor) | nindent 2 }}
    - { name: volume, emptyDir: {} }
{{- end }}
