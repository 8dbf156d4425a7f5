apiVersion: v1
kind: ResourceQuota
metadata: {{- include "tenon.metadata" (list . "tenant") }}
spec:
  hard: {{- toYaml .Values.quota | nindent 4 }}
---
apiVersion: v1
kind: LimitRange
metadata: {{- include "tenon.metadata" (list . "tenant") }}
spec:
  limits:
    - type: Container
      {{- toYaml .Values.limitRange | nindent 6 }}
