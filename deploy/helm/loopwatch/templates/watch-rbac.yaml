{{- if .Values.watch.enabled }}
{{- $account := print (include "loopwatch.name" .) "-watch" }}
{{- $namespace := .Values.watch.namespace }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- /* The role lives outside the release's namespace, where another release may have this name. */}}
{{- $role := print $account ":" .Release.Namespace }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $account }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "loopwatch.labels" (list . "watch") | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $role }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "loopwatch.labels" (list . "watch") | nindent 4 }}
rules:
  {{- range .Values.watch.resources }}
  - {apiGroups: [{{ quote .group }}], resources: [{{ quote .resource }}], verbs: [list, watch]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $role }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "loopwatch.labels" (list . "watch") | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $role }}
subjects:
  - {kind: ServiceAccount, name: {{ $account }}, namespace: {{ .Release.Namespace }}}
{{- end }}
