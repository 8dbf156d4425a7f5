{{- if not .Values.nats.existingSecret }}
{{ include "tenon.server" (list . "nats" 4222 1000) }}
          args: [--config, /etc/tenon/nats.conf, --http_port, '8222']
          readinessProbe: { httpGet: { path: /healthz, port: 8222 }, periodSeconds: 5, timeoutSeconds: 5 }
          volumeMounts: [{ name: account, mountPath: /etc/tenon, readOnly: true }]
      volumes:
        - name: account
          secret: { secretName: {{ .Release.Name }}-servers, items: [{ key: nats.conf, path: nats.conf }] }
{{- end }}
