{{- $name := print .Release.Name "-tenants" }}
{{- if and .Values.tenants (not .Values.maintenance) }}
# No hook, so that Argo CD sees a new tenant as a change.
apiVersion: v1
kind: ConfigMap
metadata: {{- include "tenon.metadata" (list . $name) }}
data:
  tenants.json: {{ toPrettyJson .Values.tenants | quote }}
---
apiVersion: batch/v1
kind: Job
metadata: {{- include "tenon.metadata" (list . $name) }}
  annotations:
    helm.sh/hook: post-install,post-upgrade
    helm.sh/hook-delete-policy: before-hook-creation
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 1
  template:
    metadata:
      labels: {{- include "tenon.podLabels" (list . "tenants" "step") | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      {{- include "tenon.stepPod" (list . "tenants") | nindent 6 }}
          args: [cluster, register, /etc/tenon/tenants.json]
          env:
            - { name: TENON_URL, value: 'http://{{ .Release.Name }}-gateway:7700' }
            {{- include "tenon.fromSecret" (list (include "tenon.keysSecret" .) "TENON_ADMIN_KEY") | indent 12 }}
          volumeMounts: [{ name: tenants, mountPath: /etc/tenon, readOnly: true }]
      volumes: [{ name: tenants, configMap: { name: {{ $name }} } }]
{{- end }}
