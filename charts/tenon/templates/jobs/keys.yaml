{{- /* A random value in a template would change with each render, and `lookup` finds nothing under Argo CD. */}}
{{- $name := print .Release.Name "-keys" }}
{{- $bundles := not (and .Values.postgres.existingSecret .Values.valkey.existingSecret .Values.nats.existingSecret) }}
{{- if or $bundles (not .Values.keys.existingSecret) }}
{{- $hook := dict "helm.sh/hook" "pre-install,pre-upgrade" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "tenon.metadata" (list . $name) }}
  annotations: {{ toJson $hook }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "tenon.metadata" (list . $name) }}
  annotations: {{ toJson $hook }}
rules: [{ apiGroups: [''], resources: [secrets], verbs: [create] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "tenon.metadata" (list . $name) }}
  annotations: {{ toJson $hook }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects: [{ kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }} }]
---
apiVersion: batch/v1
kind: Job
metadata: {{- include "tenon.metadata" (list . $name) }}
  annotations: {{ merge (dict "helm.sh/hook-weight" "1") $hook | toJson }}
spec:
  backoffLimit: 2
  template:
    metadata:
      labels: {{- include "tenon.podLabels" (list . "keys" "step") | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "tenon.stepPod" (list . "keys") | nindent 6 }}
          args:
            - cluster
            - keys
            - --namespace={{ .Release.Namespace }}
            {{- if not .Values.keys.existingSecret }}
            - --keys={{ $name }}
            {{- end }}
            {{- if $bundles }}
            - --servers={{ .Release.Name }}-servers
            {{- end }}
{{- end }}
