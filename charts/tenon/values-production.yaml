# A start for production: managed servers with TLS, keys of your own, two replicas of each service, and no shared pool.

keys: { existingSecret: tenon-keys }

# One Secret can hold all of these:
#   TENON_DATABASE_URL        postgres://tenon_service:…@db.example.com/tenon?sslmode=verify-full
#   TENON_DATABASE_OWNER_URL  postgres://tenon_owner:…@db.example.com/tenon?sslmode=verify-full
#   TENON_REDIS_URL           rediss://:…@valkey.example.com:6379
#   TENON_NATS_URL            tls://nats.example.com:4222
#   TENON_NATS_ACCOUNT_SEED   SA…
postgres: { existingSecret: tenon-managed }
valkey: { existingSecret: tenon-managed }
nats: { existingSecret: tenon-managed }

serviceDefaults:
  replicas: 2
  resources:
    requests: { cpu: 500m, memory: 512Mi }
    limits: { memory: 2Gi }

tenants: { default: null }
pool: { enabled: false }

ingress:
  enabled: true
  host: tenon.example.com
  tlsSecret: tenon-tls

serviceMonitor: { enabled: true }
prometheusRule: { enabled: true }
dashboard: { enabled: true }
