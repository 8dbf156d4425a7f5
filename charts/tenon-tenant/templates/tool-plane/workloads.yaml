{{- $plane := include "tenon.plane" . | fromYaml }}
{{- if $plane.enabled }}
# It has no rights in Kubernetes. Its token only tells the gateway where a pod runs.
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "tenon.metadata" (list . $plane.account) }}
automountServiceAccountToken: false
{{- range $component, $values := dict "tool-executor" $plane.executor "mcp-proxy" $plane.mcpProxy }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "tenon.metadata" (list $ (print $plane.prefix $component)) }}
spec:
  serviceName: {{ $plane.prefix }}metrics
  replicas: {{ $values.replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "tenon.selector" (list $ $component) | nindent 6 }}
  template:
    metadata:
      labels: {{- include "tenon.podLabels" (list $ $component "tools") | nindent 8 }}
      annotations: {{- include "tenon.podAnnotations" $ | nindent 8 }}
    spec: {{- include "tenon.toolPod" (list $ $component $values) | nindent 6 }}
  volumeClaimTemplates:
    - metadata: { name: volume }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: {{ $values.storage | quote }} } }
        {{- with $plane.storageClass }}
        storageClassName: {{ . | quote }}
        {{- end }}
{{- end }}
{{- end }}
