{{- if not .Values.maintenance }}
{{- /* A Job cannot be changed, so each release has a new one. Under Argo CD the revision is always 1. */}}
{{- $release := list .Release.Revision .Chart.Version .Values | toJson | sha256sum | trunc 8 }}
apiVersion: batch/v1
kind: Job
metadata: {{- include "tenon.metadata" (list . (printf "%s-migrate-%s" .Release.Name $release)) }}
spec:
  backoffLimit: 4
  template:
    metadata:
      labels: {{- include "tenon.podLabels" (list . "migrate" "step") | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      {{- include "tenon.stepPod" (list . "migrate") | nindent 6 }}
          args: [cluster, migrate]
          env:
            {{- include "tenon.databaseEnv" (list . "owner") | indent 12 }}
            {{- include "tenon.databaseEnv" (list . "service") | indent 12 }}
            {{- include "tenon.env" (list .) | indent 12 }}
          volumeMounts: {{- include "tenon.volumeMounts" . | nindent 12 }}
      volumes: {{- include "tenon.volumes" . | nindent 8 }}
{{- end }}
