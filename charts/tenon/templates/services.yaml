{{- if not .Values.maintenance }}
{{- range $component, $overrides := .Values.services }}
{{- $name := printf "%s-%s" $.Release.Name $component }}
{{- $values := mergeOverwrite (deepCopy $.Values.serviceDefaults) $overrides }}
{{- $selector := include "tenon.selector" (list $ $component) }}
{{- $isGateway := eq $component "gateway" }}
{{- $variables := dict
  "TENON_PUBLIC_URL" (include "tenon.publicUrl" $)
  "TENON_POOL_TENANTS" ($.Values.pool.enabled | ternary $.Values.pool.tenants list | join "," | default "-")
  "TENON_OWN_SERVERS" (printf "%[1]s-gateway.%[2]s.svc:7700,%[1]s-join.%[2]s.svc:7701" $.Release.Name $.Release.Namespace) }}
{{- if $isGateway }}
{{- $_ := merge $variables (dict
  "TENON_HOST" "0.0.0.0"
  "TENON_JOIN_PORT" 7701
  "TENON_JOIN_SECONDS" $.Values.joinSeconds
  "TENON_JOIN_POOL_ACCOUNT" ($.Values.pool.enabled | ternary (printf "%s:%s-pool" $.Release.Namespace $.Release.Name) "")) }}
{{- with $.Values.trustedProxies }}
{{- $_ := set $variables "TENON_TRUSTED_PROXIES" (join "," .) }}
{{- end }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "tenon.metadata" (list $ $name) }}
spec:
  {{- if not $values.autoscaling.enabled }}
  replicas: {{ $values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 25% }
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- include "tenon.podLabels" (list $ $component "control") | nindent 8 }}
      annotations: {{- include "tenon.podAnnotations" $ | nindent 8 }}
    spec:
      {{- if $isGateway }}
      serviceAccountName: {{ $name }}
      {{- end }}
      automountServiceAccountToken: {{ $isGateway }}
      terminationGracePeriodSeconds: {{ add $.Values.drainSeconds 20 }}
      {{- include "tenon.podSecurity" (list $ $.Values.podSecurityContext) | nindent 6 }}
      {{- include "tenon.placement" $values | nindent 6 }}
      topologySpreadConstraints:
        {{- range list "topology.kubernetes.io/zone" "kubernetes.io/hostname" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $selector | nindent 14 }}
        {{- end }}
      initContainers:
        - name: await-migration
          image: {{ include "tenon.image" (list $ "tenon") | quote }}
          args: [cluster, await-migration]
          {{- include "tenon.containerSecurity" $ | nindent 10 }}
          resources: {{ toJson $values.resources }}
          env:
            {{- include "tenon.databaseEnv" (list $ "service") | indent 12 }}
            {{- include "tenon.env" (list $) | indent 12 }}
          volumeMounts: {{- include "tenon.volumeMounts" $ | nindent 12 }}
      containers:
        - name: {{ $component }}
          image: {{ include "tenon.image" (list $ "tenon") | quote }}
          args: [serve, {{ $component }}]
          {{- include "tenon.containerSecurity" $ | nindent 10 }}
          {{- include "tenon.probes" $ | nindent 10 }}
          resources: {{ toJson $values.resources }}
          ports:
            - { name: ops, containerPort: 9464 }
            {{- if $isGateway }}
            - { name: http, containerPort: 7700 }
            - { name: join, containerPort: 7701 }
          # Proxies go on sending requests for a moment after a pod is told to stop.
          lifecycle: { preStop: { sleep: { seconds: 5 } } }
            {{- end }}
          envFrom: {{ toJson $values.envFrom }}
          env:
            {{- include "tenon.databaseEnv" (list $ "service") | indent 12 }}
            {{- include "tenon.brokersEnv" $ | indent 12 }}
            {{- include "tenon.fromSecret" (list (include "tenon.keysSecret" $) "TENON_MASTER_KEY") | indent 12 }}
            - name: TENON_SPARE_MASTER_KEY
              valueFrom:
                secretKeyRef: { name: {{ include "tenon.keysSecret" $ | quote }}, key: TENON_SPARE_MASTER_KEY, optional: true }
            {{- if $isGateway }}
            {{- include "tenon.fromSecret" (list (include "tenon.keysSecret" $) "TENON_ADMIN_KEY") | indent 12 }}
            {{- end }}
            {{- include "tenon.env" (list $ $variables $values.env) | indent 12 }}
          volumeMounts: {{- include "tenon.volumeMounts" $ | nindent 12 }}
      volumes: {{- include "tenon.volumes" $ | nindent 8 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "tenon.metadata" (list $ $name) }}
spec:
  maxUnavailable: {{ $values.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- $selector | nindent 6 }}
{{- with $values.autoscaling }}
{{- if .enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "tenon.metadata" (list $ $name) }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ $name }} }
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: Resource
      resource: { name: cpu, target: { type: Utilization, averageUtilization: {{ .cpuUtilization }} } }
{{- end }}
{{- end }}
{{- end }}
{{- end }}
