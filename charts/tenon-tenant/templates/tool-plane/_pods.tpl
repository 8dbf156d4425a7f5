{{/*
The tenon chart links to this folder, and renders its shared pool from it.
Each chart defines "tenon.namespace" and "tenon.plane". A template that takes a list gets the root first.
*/}}

{{- define "tenon.labels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/part-of: tenon
{{- end }}

{{/* root, name */}}
{{- define "tenon.metadata" }}
  name: {{ index . 1 | quote }}
  namespace: {{ include "tenon.namespace" (first .) | quote }}
  labels:
    {{- include "tenon.labels" (first .) | nindent 4 }}
    app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
{{- end }}

{{/* root, component */}}
{{- define "tenon.selector" -}}
{{ include "tenon.labels" (first .) }}
app.kubernetes.io/component: {{ index . 1 }}
{{- end }}

{{/* root, component, plane. Network policies select by the plane. */}}
{{- define "tenon.podLabels" -}}
{{ include "tenon.selector" . }}
tenon/plane: {{ index . 2 }}
{{- end }}

{{- define "tenon.podAnnotations" -}}
{{ merge (dict "checksum/ca" (sha256sum .Values.ca.bundle)) .Values.podAnnotations | toYaml }}
{{- end }}

{{/* root, repository */}}
{{- define "tenon.image" -}}
{{- $root := first . }}
{{- printf "%s/%s:%s" $root.Values.image.registry (index . 1) ($root.Values.image.tag | default $root.Chart.AppVersion) }}
{{- end }}

{{/* root, ids. With "tenon.containerSecurity", this meets the Pod Security Standard `restricted`. */}}
{{- define "tenon.podSecurity" -}}
# A Service's variables, such as TENON_PORT, would be read as settings.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile: { type: RuntimeDefault }
  fsGroupChangePolicy: OnRootMismatch
  {{- range $name, $value := index . 1 }}
  {{ $name }}: {{ toJson $value }}
  {{- end }}
{{- with (first .).Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "tenon.containerSecurity" -}}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{- define "tenon.placement" -}}
nodeSelector: {{ toJson .nodeSelector }}
tolerations: {{ toJson .tolerations }}
{{- end }}

{{- define "tenon.caConfigMap" -}}
{{ .Values.ca.existingConfigMap | default (.Values.ca.bundle | empty | ternary "" (printf "%s-ca" .Release.Name)) }}
{{- end }}

{{- define "tenon.volumes" -}}
- { name: tmp, emptyDir: {} }
{{- with include "tenon.caConfigMap" . }}
- { name: ca, configMap: { name: {{ . | quote }} } }
{{- end }}
{{- end }}

{{- define "tenon.volumeMounts" -}}
- { name: tmp, mountPath: /tmp }
{{- if include "tenon.caConfigMap" . }}
- { name: ca, mountPath: /etc/tenon/ca, readOnly: true }
{{- end }}
{{- end }}

{{/* root, then maps of variables. Of two that set a variable, the later wins. An empty one is left out. */}}
{{- define "tenon.env" -}}
{{- $root := first . }}
{{- $variables := dict
  "TENON_OPS_HOST" "0.0.0.0"
  "TENON_OPS_PORT" 9464
  "TENON_DRAIN_SECONDS" $root.Values.drainSeconds
  "HTTP_PROXY" $root.Values.proxy.http
  "HTTPS_PROXY" $root.Values.proxy.https
  "NO_PROXY" (concat $root.Values.proxy.noProxy (list ".svc" ".cluster.local") | join ",")
  "NODE_EXTRA_CA_CERTS" (include "tenon.caConfigMap" $root | empty | ternary "" "/etc/tenon/ca/ca.crt") }}
{{- range rest . }}
{{- range $name, $value := . }}
{{- $_ := set $variables $name $value }}
{{- end }}
{{- end }}
{{- range $name, $value := $variables }}
{{- /* toJson keeps a large number from becoming 1e+06. */}}
{{- with kindIs "string" $value | ternary $value (toJson $value) }}
- { name: {{ $name | quote }}, value: {{ . | quote }} }
{{- end }}
{{- end }}
{{- end }}

{{/* A busy process answers late, and restarting it would only move its load to the others. */}}
{{- define "tenon.probes" -}}
startupProbe:
  { httpGet: { path: /readyz, port: ops }, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 600 }
readinessProbe:
  { httpGet: { path: /readyz, port: ops }, periodSeconds: 5, timeoutSeconds: 5 }
livenessProbe:
  { httpGet: { path: /healthz, port: ops }, periodSeconds: 10, timeoutSeconds: 10, failureThreshold: 6 }
{{- end }}

{{/* root, component, that component's values. All of a tool pod's spec but the volume named "volume". */}}
{{- define "tenon.toolPod" -}}
{{- $root := first . }}
{{- $component := index . 1 }}
{{- $plane := include "tenon.plane" $root | fromYaml }}
{{- $gateway := printf "%s-gateway.%s.svc" $plane.controlRelease $plane.controlNamespace }}
{{- $join := printf "%s-join.%s.svc" $plane.controlRelease $plane.controlNamespace -}}
serviceAccountName: {{ $plane.account }}
automountServiceAccountToken: false
terminationGracePeriodSeconds: {{ add $root.Values.drainSeconds 15 }}
{{- with $plane.runtimeClassName }}
runtimeClassName: {{ . | quote }}
{{- end }}
{{ include "tenon.podSecurity" (list $root $root.Values.podSecurityContext) }}
{{ include "tenon.placement" $plane }}
containers:
  - name: {{ $component }}
    image: {{ $plane.image | default (include "tenon.image" (list $root "tenon-tools")) | quote }}
    {{- if eq $component "sandbox-probe" }}
    args: [cluster, probe]
    {{- else }}
    args: [serve, {{ $component }}]
    ports: [{ name: ops, containerPort: 9464 }]
    {{- include "tenon.probes" $root | nindent 4 }}
    {{- end }}
    {{- include "tenon.containerSecurity" $root | nindent 4 }}
    resources: {{ toJson (index . 2).resources }}
    env:
      {{- /* Landlock lets a command reach the proxy's port at any address, so no egress rule may open that port. */}}
      {{- include "tenon.env" (list $root $plane.env (dict
        "TENON_TENANT" $plane.tenant
        "TENON_JOIN_URL" (printf "http://%s:7701" $join)
        "TENON_JOIN_TOKEN_FILE" "/var/run/secrets/tenon/token"
        "TENON_OWN_SERVERS" (printf "%s:7700,%s:7701" $gateway $join)
        "TENON_VOLUME" "/volume/tenon"
        "TENON_SANDBOX_PROXY_PORT" 15128)) | indent 6 }}
    volumeMounts:
      - { name: volume, mountPath: /volume }
      - { name: token, mountPath: /var/run/secrets/tenon, readOnly: true }
      {{- include "tenon.volumeMounts" $root | nindent 6 }}
volumes:
  - name: token
    projected:
      sources: [{ serviceAccountToken: { path: token, audience: tenon, expirationSeconds: 600 } }]
  {{- include "tenon.volumes" $root | nindent 2 }}
{{- end }}
