{{- if .Values.watch.enabled }}
{{- $watch := .Values.watch }}
{{- $resources := list }}
{{- $rules := list }}
{{- range $watch.resources }}
{{- $resources = append $resources (print .resource "." .group | trimSuffix ".") }}
{{- $rules = append $rules (dict "apiGroups" (list .group) "resources" (list .resource) "verbs" (list "list" "watch")) }}
{{- end }}
{{- $args := list (print "--watch=" (join "," $resources)) }}
{{ include "loopwatch.account" (dict "root" . "component" "watch" "namespace" $watch.namespace "rules" $rules) }}
---
{{ include "loopwatch.sender" (dict "root" . "component" "watch" "values" $watch "args" $args "token" $watch.token.secret) }}
{{- end }}
