# These defaults are a trial: one replica of everything, on bundled servers. See values-production.yaml.

image:
  # Holds tenon and tenon-tools. A published chart names the registry that it came from.
  registry: localhost
  # By default the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
  # Names of Secrets in this namespace.
  pullSecrets: []

# Tenants by code, each the body of PUT /admin/v1/tenants/{code}. A Job registers them after every install and
# upgrade. Removing one from here does not delete it.
#   acme: { namespace: tenon-acme, limits: { concurrent_runs: 16 } }
tenants:
  default: { name: Default }

keys:
  # A Secret with TENON_MASTER_KEY and TENON_ADMIN_KEY. Otherwise a Job creates <release>-keys, once.
  existingSecret: ''

postgres:
  # A Secret with TENON_DATABASE_URL and TENON_DATABASE_OWNER_URL. Naming one turns the bundled server off.
  existingSecret: ''
  image: docker.io/pgvector/pgvector:pg18
  storage: 20Gi
  # By default the cluster's own.
  storageClass: ''
  resources:
    requests: { cpu: 100m, memory: 512Mi }
    limits: { memory: 2Gi }

valkey:
  # A Secret with TENON_REDIS_URL. Naming one turns the bundled server off.
  existingSecret: ''
  image: docker.io/valkey/valkey:9
  resources:
    requests: { cpu: 25m, memory: 64Mi }
    limits: { memory: 512Mi }

nats:
  # A Secret with TENON_NATS_URL and TENON_NATS_ACCOUNT_SEED. Naming one turns the bundled server off.
  existingSecret: ''
  image: docker.io/library/nats:2.11-alpine
  resources:
    requests: { cpu: 25m, memory: 64Mi }
    limits: { memory: 512Mi }

# What each service has, unless its entry under `services` says otherwise.
serviceDefaults:
  replicas: 1
  resources:
    requests: { cpu: 50m, memory: 256Mi }
    limits: { memory: 1Gi }
  # Replaces `replicas`. It needs the metrics server.
  autoscaling: { enabled: false, minReplicas: 2, maxReplicas: 10, cpuUtilization: 70 }
  # How many replicas a node drain may take at once.
  maxUnavailable: 1
  # Variables, such as TENON_EGRESS_ALLOW, TENON_LOG_LEVEL or OTEL_EXPORTER_OTLP_ENDPOINT.
  env: {}
  # Secrets and ConfigMaps of further variables, such as [{ secretRef: { name: oidc } }].
  envFrom: []
  # These two place the Jobs and the bundled servers too.
  nodeSelector: {}
  tolerations: []

services:
  gateway: {}
  session: {}
  model-router: {}
  memory: {}
  scheduler: {}

# Runs only the bundled servers, so that a backup can be restored.
maintenance: false

# Seconds for which a stopping pod lets its work finish before it hands it over.
drainSeconds: 25

# The life of a tool pod's NATS credential, which it renews after a third of that. Tools outlast a shorter
# outage of the gateway, and a pod that may no longer join is cut off within it.
joinSeconds: 900

# Where users reach the gateway. By default https:// and the host of the Ingress or HTTPRoute.
publicUrl: ''

# Addresses or CIDRs of the proxies in front of the gateway, such as the ingress controller's pods. Their
# X-Forwarded-For is believed. Without it, everyone behind one proxy shares one limit on sign-ins.
trustedProxies: []

gatewayService:
  type: ClusterIP
  annotations: {}

ingress:
  enabled: false
  className: ''
  host: ''
  # The Secret with the host's certificate.
  tlsSecret: ''
  # Streams must not be buffered or timed out. Other controllers have annotations of their own for that.
  annotations:
    nginx.ingress.kubernetes.io/proxy-buffering: 'off'
    nginx.ingress.kubernetes.io/proxy-read-timeout: '3600'
    nginx.ingress.kubernetes.io/proxy-send-timeout: '3600'
    # The gateway has a limit for each route, and takes a tenant's archive of any size as a stream.
    nginx.ingress.kubernetes.io/proxy-body-size: '0'
    nginx.ingress.kubernetes.io/proxy-request-buffering: 'off'

# The Gateway API's alternative to an Ingress.
httpRoute:
  enabled: false
  host: ''
  # Such as [{ name: public, namespace: gateways }].
  parentRefs: []

# Runs tools for tenants that have no namespace. They share its pods, so list only those who trust each other.
pool:
  enabled: true
  # Their codes, or ['*'] for all. Any other tenant without a namespace has no tools.
  tenants: [default]
  # The rest is as under `tools` in the tenon-tenant chart, whose values explain each.
  image: ''
  executor:
    replicas: 1
    storage: 10Gi
    resources:
      requests: { cpu: 50m, memory: 256Mi }
      limits: { memory: 2Gi }
  mcpProxy:
    replicas: 1
    storage: 2Gi
    resources:
      requests: { cpu: 50m, memory: 256Mi }
      limits: { memory: 2Gi }
  storageClass: ''
  runtimeClassName: ''
  nodeSelector: {}
  tolerations: []
  env: { TENON_SANDBOX_MEMORY_MB: 1536 }
  publicPorts: [80, 443]
  egress: []

# Annotations of the services' pods. Changing one rolls them out.
podAnnotations: {}

# Of Tenon's own pods. On OpenShift, set the three ids to null.
podSecurityContext: { runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000 }

# A proxy for outbound traffic. Names within the cluster bypass it.
proxy: { http: '', https: '', noProxy: [] }

# Further certificate authorities, for providers, proxies and managed servers.
ca:
  # As PEM text,
  bundle: ''
  # or under the key ca.crt of a ConfigMap.
  existingConfigMap: ''

# They take effect only under a CNI that enforces them.
networkPolicy:
  # Who may reach the API, such as the ingress controller's namespace. Empty is anyone.
  clients: []
  # Egress rules of the services and Jobs. If you narrow these, list the API server, managed servers and providers.
  egress: [{}]
  # The cluster's DNS servers. Add an ipBlock for a node-local cache.
  dns:
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: kube-system } }
  # Who may read metrics.
  monitoring:
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } }

# These two need the Prometheus operator, and the labels by which it selects them.
serviceMonitor: { enabled: false, labels: {} }
prometheusRule: { enabled: false, labels: {} }

# A ConfigMap, with the label by which Grafana's sidecar finds it.
dashboard: { enabled: false, labels: { grafana_dashboard: '1' } }
