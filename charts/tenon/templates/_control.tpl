{{- define "tenon.namespace" -}}
{{ .Release.Namespace }}
{{- end }}

{{/* What the templates in tool-plane/ render. */}}
{{- define "tenon.plane" -}}
{{ omit .Values.pool "enabled" | toYaml }}
enabled: {{ and .Values.pool.enabled (not .Values.maintenance) }}
tenant: ""
prefix: {{ .Release.Name }}-
account: {{ .Release.Name }}-pool
controlRelease: {{ .Release.Name | quote }}
controlNamespace: {{ .Release.Namespace | quote }}
{{- end }}

{{- define "tenon.keysSecret" -}}
{{ .Values.keys.existingSecret | default (printf "%s-keys" .Release.Name) }}
{{- end }}

{{- define "tenon.publicUrl" -}}
{{- if .Values.publicUrl }}
{{- .Values.publicUrl }}
{{- else if .Values.ingress.enabled }}
{{- printf "https://%s" .Values.ingress.host }}
{{- else if .Values.httpRoute.enabled }}
{{- printf "https://%s" .Values.httpRoute.host }}
{{- end }}
{{- end }}

{{/* secret, then its keys, each of which becomes the variable of that name. */}}
{{- define "tenon.fromSecret" }}
{{- range rest . }}
- name: {{ . }}
  valueFrom: { secretKeyRef: { name: {{ first $ | quote }}, key: {{ . }} } }
{{- end }}
{{- end }}

{{/* root, role (service or owner) */}}
{{- define "tenon.databaseEnv" }}
{{- $root := first . }}
{{- $role := index . 1 }}
{{- $url := eq $role "owner" | ternary "TENON_DATABASE_OWNER_URL" "TENON_DATABASE_URL" }}
{{- with $root.Values.postgres.existingSecret }}
{{- include "tenon.fromSecret" (list . $url) }}
{{- else }}
{{- $password := printf "POSTGRES_%s_PASSWORD" (upper $role) }}
{{- include "tenon.fromSecret" (list (print $root.Release.Name "-servers") $password) }}
- name: {{ $url }}
  value: postgres://tenon_{{ $role }}:$({{ $password }})@{{ $root.Release.Name }}-postgres.{{ $root.Release.Namespace }}.svc:5432/tenon
{{- end }}
{{- end }}

{{/* There is no way to leave out the account's seed: without it, NATS would not confine the tool pods. */}}
{{- define "tenon.brokersEnv" }}
{{- $servers := print .Release.Name "-servers" }}
{{- with .Values.valkey.existingSecret }}
{{- include "tenon.fromSecret" (list . "TENON_REDIS_URL") }}
{{- else }}
{{- include "tenon.fromSecret" (list $servers "VALKEY_PASSWORD") }}
- name: TENON_REDIS_URL
  value: redis://:$(VALKEY_PASSWORD)@{{ .Release.Name }}-valkey.{{ .Release.Namespace }}.svc:6379
{{- end }}
{{- with .Values.nats.existingSecret }}
{{- include "tenon.fromSecret" (list . "TENON_NATS_URL" "TENON_NATS_ACCOUNT_SEED") }}
{{- else }}
{{- include "tenon.fromSecret" (list $servers "TENON_NATS_ACCOUNT_SEED") }}
- name: TENON_NATS_URL
  value: nats://{{ .Release.Name }}-nats.{{ .Release.Namespace }}.svc:4222
{{- end }}
{{- end }}

{{/* root, component. A pod that does one step and ends, up to its one container's own fields. */}}
{{- define "tenon.stepPod" -}}
{{- $root := first . -}}
restartPolicy: Never
{{ include "tenon.podSecurity" (list $root $root.Values.podSecurityContext) }}
{{ include "tenon.placement" $root.Values.serviceDefaults }}
containers:
  - name: {{ index . 1 }}
    image: {{ include "tenon.image" (list $root "tenon") | quote }}
    {{- include "tenon.containerSecurity" $root | nindent 4 }}
    resources: { requests: { cpu: 50m, memory: 128Mi }, limits: { memory: 512Mi } }
{{- end }}

{{/* root, component, port, user id. A bundled server's Service, and its StatefulSet up to its container's own fields. */}}
{{- define "tenon.server" -}}
{{- $root := first . }}
{{- $component := index . 1 }}
{{- $name := printf "%s-%s" $root.Release.Name $component }}
{{- $id := index . 3 -}}
apiVersion: v1
kind: Service
metadata: {{- include "tenon.metadata" (list $root $name) }}
spec:
  selector: {{- include "tenon.selector" . | nindent 4 }}
  ports: [{ name: {{ $component }}, port: {{ index . 2 }} }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "tenon.metadata" (list $root $name) }}
spec:
  serviceName: {{ $name }}
  selector:
    matchLabels: {{- include "tenon.selector" . | nindent 6 }}
  template:
    # Nothing here names Tenon's version, so an upgrade leaves the server running.
    metadata:
      labels: {{- include "tenon.podLabels" (list $root $component "server") | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      {{- include "tenon.podSecurity" (list $root (dict "runAsUser" $id "runAsGroup" $id "fsGroup" $id)) | nindent 6 }}
      {{- include "tenon.placement" $root.Values.serviceDefaults | nindent 6 }}
      containers:
        - name: {{ $component }}
          image: {{ (get $root.Values $component).image | quote }}
          resources: {{ toJson (get $root.Values $component).resources }}
          ports: [{ containerPort: {{ index . 2 }} }]
          {{- include "tenon.containerSecurity" $root | nindent 10 }}
{{- end }}
