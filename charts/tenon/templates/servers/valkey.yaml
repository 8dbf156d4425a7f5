{{- if not .Values.valkey.existingSecret }}
{{ include "tenon.server" (list . "valkey" 6379 999) }}
          # It holds only wake-ups and counters, so it needs no volume.
          args: [valkey-server, --requirepass, $(VALKEY_PASSWORD), --maxmemory-policy, noeviction, --save, '']
          env: {{- include "tenon.fromSecret" (list (print .Release.Name "-servers") "VALKEY_PASSWORD") | indent 12 }}
          readinessProbe: { tcpSocket: { port: 6379 }, periodSeconds: 5, timeoutSeconds: 5 }
{{- end }}
