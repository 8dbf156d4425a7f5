apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}-readiness
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "tenon.podLabels" (list . "readiness" "step") | nindent 4 }}
  annotations:
    helm.sh/hook: test
spec:
  automountServiceAccountToken: false
  {{- include "tenon.stepPod" (list . "readiness") | nindent 2 }}
      # It answers 200 once the gateway reaches Postgres, session and model-router.
      command: [node, --input-type=module, --eval]
      args:
        - |
          const answer = await fetch('http://{{ .Release.Name }}-gateway:7700/readyz');
          console.log(answer.status, await answer.text());
          process.exit(answer.ok ? 0 : 1);
