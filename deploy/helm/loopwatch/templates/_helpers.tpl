{{/* Short enough for the longest suffix to fit a Service's 63 characters. */}}
{{- define "loopwatch.name" -}}
{{- $name := ternary .Release.Name (print .Release.Name "-loopwatch") (contains "loopwatch" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{/* These two take (list $ COMPONENT). */}}
{{- define "loopwatch.selector" -}}
app.kubernetes.io/name: loopwatch
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "loopwatch.labels" -}}
{{- $root := first . -}}
{{ include "loopwatch.selector" . }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
helm.sh/chart: {{ print $root.Chart.Name "-" $root.Chart.Version | replace "+" "_" }}
{{- end }}

{{- define "loopwatch.host" -}}
{{ include "loopwatch.name" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "loopwatch.url" -}}
http{{ if .Values.tls.secretName }}s{{ end }}://{{ include "loopwatch.host" . }}:{{ .Values.service.port }}
{{- end }}

{{/* What all pods share. Takes (list $ VALUES), with the component's own values. */}}
{{- define "loopwatch.pod" -}}
{{- $root := first . -}}
# A Service named loopwatch would set LOOPWATCH_* variables, which the programs read as flags.
enableServiceLinks: false
securityContext: {{- toYaml $root.Values.podSecurityContext | nindent 2 }}
{{- with $root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $key, $value := pick (last .) "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with $value }}
{{ $key }}: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

{{- define "loopwatch.container" -}}
image: {{ print .Values.image.repository ":" .Values.image.tag | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{/* A projected volume's source for one key of a Secret. Takes (list SECRET FILE). */}}
{{- define "loopwatch.secretFile" -}}
- secret:
    name: {{ (first .).name | quote }}
    items: [{key: {{ (first .).key | quote }}, path: {{ last . }}}]
{{- end }}
