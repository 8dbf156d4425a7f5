{{- if .Values.namespace.create }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ include "tenon.namespace" . | quote }}
  labels:
    {{- include "tenon.labels" . | nindent 4 }}
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
    # The control plane's network policy admits the pods of namespaces with this label.
    tenon/control-plane: {{ include "tenon.controlNamespace" . | quote }}
    {{- with .Values.namespace.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  annotations:
    # Deleting it would delete the workspaces.
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false
{{- end }}
