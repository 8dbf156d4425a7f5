{{- $name := print .Release.Name "-gateway" }}
{{- $reviewer := printf "%s:%s:token-review" .Release.Namespace $name -}}
apiVersion: v1
kind: Service
metadata: {{- include "tenon.metadata" (list . $name) }}
  annotations: {{ toJson .Values.gatewayService.annotations }}
spec:
  type: {{ .Values.gatewayService.type }}
  selector: {{- include "tenon.selector" (list . "gateway") | nindent 4 }}
  ports: [{ name: http, port: 7700, targetPort: http }]
---
# Apart, so that making the other a LoadBalancer does not expose this port.
apiVersion: v1
kind: Service
metadata: {{- include "tenon.metadata" (list . (print .Release.Name "-join")) }}
spec:
  selector: {{- include "tenon.selector" (list . "gateway") | nindent 4 }}
  ports: [{ name: join, port: 7701, targetPort: join }]
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "tenon.metadata" (list . $name) }}
---
# The one right that a running service has in Kubernetes.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $reviewer | quote }}
  labels: {{- include "tenon.labels" . | nindent 4 }}
rules: [{ apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $reviewer | quote }}
  labels: {{- include "tenon.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $reviewer | quote }} }
subjects: [{ kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }} }]
