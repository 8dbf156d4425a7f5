# The tenant's code. Register it with this namespace: under `tenants` in the tenon chart, or through the API.
tenant: ''

namespace:
  # By default "tenon-" and the code, with "." and "_" as "-".
  name: ''
  # If false, it must exist with the labels that templates/namespace.yaml gives it.
  create: true
  # Further labels.
  labels: {}

# The release of the tenon chart.
controlPlane:
  release: tenon
  # By default the namespace of this release.
  namespace: ''

image:
  # Holds tenon-tools. A published chart names the registry that it came from.
  registry: localhost
  # By default the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
  # Names of Secrets in the tenant's namespace. Nothing copies them there.
  pullSecrets: []

tools:
  # A whole reference, for an image built FROM tenon-tools with the tenant's own programs.
  image: ''
  executor:
    # Each has its own volume, and a workspace stays on the one that made it. So only ever raise this.
    replicas: 1
    storage: 10Gi
    resources:
      requests: { cpu: 50m, memory: 256Mi }
      limits: { cpu: 2, memory: 2Gi }
  mcpProxy:
    replicas: 1
    # The folders and caches of stdio servers.
    storage: 2Gi
    resources:
      requests: { cpu: 50m, memory: 256Mi }
      limits: { cpu: 2, memory: 2Gi }
  # By default the cluster's own.
  storageClass: ''
  # Such as kata. Run `helm test` after setting it: the sandbox needs Landlock or user namespaces.
  runtimeClassName: ''
  # These two put the pods in a node pool.
  nodeSelector: {}
  tolerations: []
  # Variables of both services, such as the sandbox's limits or OTEL_EXPORTER_OTLP_ENDPOINT.
  env:
    # Below the pod's limit, so that a greedy command ends and the executor does not.
    TENON_SANDBOX_MEMORY_MB: 1536
  # TCP ports that the pods may reach at any public address, such as [80, 443]. `web_fetch` needs this or a proxy.
  publicPorts: []
  # What else they may reach. List a managed NATS, a proxy and a trace collector here too.
  #   - to: [{ ipBlock: { cidr: 10.2.0.0/16 } }]
  #     ports: [443]
  egress: []

# The namespace's ResourceQuota. Leave room for one more executor, which `helm test` starts.
quota:
  pods: 8
  requests.cpu: 2
  requests.memory: 4Gi
  limits.cpu: 8
  limits.memory: 8Gi
  requests.storage: 50Gi
  persistentvolumeclaims: 8
  services.loadbalancers: 0
  services.nodeports: 0

# What a container gets if it asks for nothing.
limitRange:
  defaultRequest: { cpu: 50m, memory: 128Mi }
  default: { cpu: 1, memory: 512Mi }

# A read-only service account, and a kubeconfig that an agent can be granted. The notes say how.
kubeconfig:
  enabled: false
  # Where it may read. By default the tenant's own namespace.
  namespaces: []
  # What it may read there. Kubernetes' `view` leaves out Secrets.
  clusterRole: view
  # The API server's own addresses, as CIDRs: `kubectl get endpointslice kubernetes -n default` shows them.
  apiServers: []

# Seconds for which a stopping pod lets its calls finish.
drainSeconds: 25

# Annotations of every pod.
podAnnotations: {}

# On OpenShift, set the three ids to null.
podSecurityContext: { runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000 }

# A proxy for outbound traffic, without credentials in its URL: this namespace holds no secret.
proxy: { http: '', https: '', noProxy: [] }

# Further certificate authorities.
ca:
  # As PEM text,
  bundle: ''
  # or under the key ca.crt of a ConfigMap in the tenant's namespace.
  existingConfigMap: ''

networkPolicy:
  # The cluster's DNS servers. Add an ipBlock for a node-local cache.
  dns:
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: kube-system } }
  # Who may read metrics.
  monitoring:
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } }

# Needs the Prometheus operator.
serviceMonitor:
  enabled: false
  # Those by which Prometheus selects it.
  labels: {}
