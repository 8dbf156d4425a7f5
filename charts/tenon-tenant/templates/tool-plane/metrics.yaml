{{- $name := print (include "tenon.plane" . | fromYaml).prefix "metrics" }}
# Lists every pod of this release that has an ops port.
apiVersion: v1
kind: Service
metadata: {{- include "tenon.metadata" (list . $name) }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "tenon.labels" . | nindent 4 }}
  ports: [{ name: ops, port: 9464, targetPort: ops }]
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "tenon.metadata" (list . $name) }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  jobLabel: app.kubernetes.io/part-of
  selector:
    matchLabels: {{- include "tenon.selector" (list . "metrics") | nindent 6 }}
  endpoints:
    - port: ops
      relabelings:
        - sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
          targetLabel: service
{{- end }}
