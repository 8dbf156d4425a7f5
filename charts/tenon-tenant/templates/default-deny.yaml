apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "tenon.metadata" (list . "default-deny") }}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
