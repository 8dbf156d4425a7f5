# An agent that looks into alerts with kubectl. It reads freely, asks before it changes anything, and never deletes.
kind: agent
name: on-call
spec:
  description: Looks into alerts on the Kubernetes cluster, and proposes fixes.
  instructions: !file instructions.md
  tools: [exec, read_file, write_file, use_skill, 'memory_*']
  permissions:
    allow:
      - exec(kubectl get *)
      - exec(kubectl describe *)
      - exec(kubectl logs *)
      - exec(kubectl top *)
      - exec(kubectl rollout status *)
      - exec(kubectl rollout history *)
    deny:
      - exec(kubectl delete *)
      - exec(kubectl *secret*)
    approval_ttl_seconds: 1800
  sandbox:
    hosts: ['k8s.example.com:6443'] # your API server: commands can reach nothing else
    env: { KUBECONFIG: ~/.kube/config }
    files: { .kube/config: '${secret:kubeconfig}' }
  limits: { max_steps: 30 }
---
kind: skill
name: crash-loop
scope: team
spec:
  folder: skills/crash-loop
---
kind: hook
name: alerts
spec:
  description: Alertmanager posts here. The alerts of one group share a session.
  source: alertmanager
  secret: ${secret:alertmanager}
  if: payload.status == "firing"
  agent: on-call
  prompt: Find the cause of {{ payload.commonLabels.alertname }}, and propose a fix.
---
kind: schedule
name: handover
spec:
  description: A note for whoever takes over the pager.
  cron: 0 9 * * 1-5
  agent: on-call
  approvals: deny # nobody is there to ask
  input: Write the handover note. Say which pods are unhealthy now, and which incidents you remember from the last day.
