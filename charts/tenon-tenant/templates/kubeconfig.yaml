{{- if .Values.kubeconfig.enabled }}
{{- $namespace := include "tenon.namespace" . }}
{{- $readable := .Values.kubeconfig.namespaces | default (list $namespace) }}
# No pod runs as this account, and it cannot join.
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "tenon.metadata" (list . "reader") }}
automountServiceAccountToken: false
---
# Kubernetes adds ca.crt and token, which fill the kubeconfig's two gaps. Deleting this revokes the token.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata: {{- include "tenon.metadata" (list . "reader") }}
  annotations:
    kubernetes.io/service-account.name: reader
    kubeconfig: |
      apiVersion: v1
      kind: Config
      current-context: reader
      contexts: [{name: reader, context: {cluster: here, user: reader, namespace: {{ first $readable | quote }}}}]
      clusters: [{name: here, cluster: {server: "https://kubernetes.default.svc", certificate-authority-data: "%s"}}]
      users: [{name: reader, user: {token: "%s"}}]
{{- range $readable }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $namespace }}-reader
  namespace: {{ . | quote }}
  labels: {{- include "tenon.labels" $ | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $.Values.kubeconfig.clusterRole | quote }} }
subjects: [{ kind: ServiceAccount, name: reader, namespace: {{ $namespace | quote }} }]
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "tenon.metadata" (list . "api-server") }}
spec:
  podSelector:
    matchLabels: { tenon/plane: tools }
  policyTypes: [Egress]
  egress:
    - ports: [{ port: 443 }, { port: 6443 }]
      to:
        {{- range .Values.kubeconfig.apiServers }}
        - ipBlock: { cidr: {{ . | quote }} }
        {{- else }}
        {{- fail "kubeconfig.apiServers: list the API server's addresses as CIDRs, so that network policy lets kubectl through." }}
        {{- end }}
{{- end }}
