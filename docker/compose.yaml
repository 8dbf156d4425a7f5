# The whole platform in Docker. `npm start` uses this where it cannot get the servers itself,
# and gives it generated passwords from $TENON_HOME/compose.env.
name: tenon

services:
  tenon:
    build:
      context: ..
      dockerfile: docker/Dockerfile
      target: tools
    command: [up]
    init: true
    restart: unless-stopped
    # Commands run under Landlock, which needs no privilege.
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    ports: ['${TENON_HOST:-127.0.0.1}:${TENON_PORT:-7700}:7700']
    environment:
      TENON_HOST: 0.0.0.0
      TENON_DATABASE_URL: postgres://tenon_service:${TENON_APP_PASSWORD:?}@postgres/tenon
      TENON_DATABASE_OWNER_URL: postgres://postgres:${POSTGRES_PASSWORD:?}@postgres/tenon
      TENON_REDIS_URL: redis://:${VALKEY_PASSWORD:?}@valkey:6379
      TENON_ADMIN_KEY:
      TENON_MASTER_KEY:
      TENON_SPARE_MASTER_KEY:
      TENON_PUBLIC_URL:
      TENON_SANDBOX:
      TENON_EGRESS_ALLOW:
      TENON_PROVIDER_URL:
      TENON_PROVIDER_KEY:
      TENON_PROVIDER_PROTOCOL:
      TENON_MODEL:
      TENON_LOG_LEVEL:
      TENON_TRUSTED_PROXIES:
      TENON_OIDC_ISSUER:
      TENON_OIDC_CLIENT_ID:
      TENON_OIDC_CLIENT_SECRET:
      TENON_OIDC_AUDIENCE:
      TENON_OIDC_ADMIN_GROUPS:
      TENON_OIDC_GROUPS_CLAIM:
      TENON_OIDC_SCOPES:
      OTEL_EXPORTER_OTLP_ENDPOINT:
      OTEL_EXPORTER_OTLP_HEADERS:
      OTEL_EXPORTER_OTLP_PROTOCOL:
      OTEL_SERVICE_NAME:
      NODE_EXTRA_CA_CERTS: ${NODE_EXTRA_CA_CERTS:+/etc/tenon-ca.pem}
      HTTP_PROXY:
      HTTPS_PROXY:
      NO_PROXY:
    volumes: ['home:/var/lib/tenon', '${NODE_EXTRA_CA_CERTS:-/dev/null}:/etc/tenon-ca.pem:ro']
    depends_on:
      postgres: { condition: service_healthy }
      valkey: { condition: service_started }

  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    environment:
      POSTGRES_DB: tenon
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    command: [postgres, -c, max_connections=300]
    configs:
      - { source: roles, target: /docker-entrypoint-initdb.d/roles.sql }
    volumes: ['postgres:/var/lib/postgresql']
    healthcheck:
      # Over TCP, which the image opens only after its first-start scripts have run.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, postgres]
      interval: 1s
      retries: 60

  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    command:
      [valkey-server, --requirepass, '${VALKEY_PASSWORD:?}', --maxmemory-policy, noeviction, --save, '']

configs:
  roles:
    content: create role tenon_service login password '${TENON_APP_PASSWORD:?}';

volumes:
  home:
  postgres:
