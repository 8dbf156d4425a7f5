{{- define "tenon.namespace" -}}
{{- $code := required "Name the tenant: --set tenant=CODE" .Values.tenant }}
{{- $name := .Values.namespace.name | default (printf "tenon-%s" $code | replace "." "-" | replace "_" "-") }}
{{- if not (regexMatch "^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$" $name) }}
{{- fail (printf "%q cannot name a namespace. Set namespace.name." $name) }}
{{- end }}
{{- if eq $name (include "tenon.controlNamespace" .) }}
{{- fail "The tenant's namespace cannot be the control plane's. Set controlPlane.namespace, or install with -n and that namespace." }}
{{- end }}
{{- $name }}
{{- end }}

{{- define "tenon.controlNamespace" -}}
{{ .Values.controlPlane.namespace | default .Release.Namespace }}
{{- end }}

{{/* What the templates in tool-plane/ render. */}}
{{- define "tenon.plane" -}}
{{ toYaml .Values.tools }}
enabled: true
tenant: {{ .Values.tenant | quote }}
prefix: ""
account: tenon-tools
controlRelease: {{ .Values.controlPlane.release | quote }}
controlNamespace: {{ include "tenon.controlNamespace" . | quote }}
{{- end }}
