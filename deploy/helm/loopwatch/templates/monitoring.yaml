{{- /* The rules and dashboards have templates of their own, so they never go through tpl. */ -}}
{{- if .Values.server.enabled }}
{{- $labels := include "loopwatch.labels" (list . "monitoring") | fromYaml }}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "loopwatch.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- merge (dict) .Values.serviceMonitor.labels $labels | toYaml | nindent 4 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{- include "loopwatch.selector" (list . "metrics") | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
      # A series' cluster and namespace are those of the logs, not of loopwatch's pod.
      honorLabels: true
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "loopwatch.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- merge (dict) .Values.prometheusRule.labels $labels | toYaml | nindent 4 }}
{{- $rules := .Files.Get "files/rules.yaml" | required "files/rules.yaml is missing from the chart" }}
{{- with .Values.server.alertLabels }}
{{- $rules = replace "team # The labels" (print (regexReplaceAll "[./-]" (join ", " .) "_") " # The labels") $rules }}
{{- end }}
spec: {{- $rules | nindent 2 }}
{{- end }}
{{- if .Values.dashboards.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "loopwatch.name" . }}-dashboards
  namespace: {{ .Values.dashboards.namespace | default .Release.Namespace }}
  labels: {{- merge (dict) .Values.dashboards.labels $labels | toYaml | nindent 4 }}
  {{- with .Values.dashboards.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{- /* The sidecar writes every ConfigMap's files into one folder, hence the prefix. */}}
  {{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
  loopwatch-{{ base $path }}: | {{- $.Files.Get $path | trim | nindent 4 }}
  {{- else }}
  {{- fail "files/dashboards is missing from the chart" }}
  {{- end }}
{{- end }}
{{- end }}
