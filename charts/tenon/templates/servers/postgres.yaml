{{- if not .Values.postgres.existingSecret }}
{{ include "tenon.server" (list . "postgres" 5432 999) }}
          args: [postgres, -c, max_connections=300]
          env:
            - { name: PGDATA, value: /var/lib/postgresql/data/18 }
            - { name: POSTGRES_DB, value: tenon }
            {{- include "tenon.fromSecret" (list (print .Release.Name "-servers") "POSTGRES_PASSWORD" "POSTGRES_OWNER_PASSWORD" "POSTGRES_SERVICE_PASSWORD") | indent 12 }}
          # Over TCP, which the image opens only after its first-start script has run.
          readinessProbe:
            exec: { command: [pg_isready, -h, 127.0.0.1, -U, postgres] }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 6
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgresql/data }
            - { name: roles, mountPath: /docker-entrypoint-initdb.d }
            - { name: scratch, mountPath: /var/run/postgresql, subPath: run }
            - { name: scratch, mountPath: /tmp, subPath: tmp }
            - { name: shared-memory, mountPath: /dev/shm }
      volumes:
        - { name: roles, configMap: { name: {{ .Release.Name }}-postgres } }
        - { name: scratch, emptyDir: {} }
        - { name: shared-memory, emptyDir: { medium: Memory } }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: {{ .Values.postgres.storage | quote }} } }
        {{- with .Values.postgres.storageClass }}
        storageClassName: {{ . | quote }}
        {{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "tenon.metadata" (list . (print .Release.Name "-postgres")) }}
data:
  roles.sql: |
    \getenv owner_password POSTGRES_OWNER_PASSWORD
    \getenv service_password POSTGRES_SERVICE_PASSWORD
    create role tenon_owner login password :'owner_password';
    create role tenon_service login password :'service_password';
    alter database tenon owner to tenon_owner;
    create extension vector;
{{- end }}
