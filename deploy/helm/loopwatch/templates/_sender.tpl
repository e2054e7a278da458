{{/*
The Deployment of the watch or the collector. Takes a dict of root, component, values, args,
and token: the Secret to mount, whose name may be empty.
*/}}
{{- define "loopwatch.sender" -}}
{{- $values := .values -}}
{{- $labels := include "loopwatch.labels" (list .root .component) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "loopwatch.name" .root }}-{{ .component }}
  namespace: {{ .root.Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: 1
  selector:
    matchLabels: {{- include "loopwatch.selector" (list .root .component) | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (fromYaml $labels) $values.podLabels | toYaml | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "loopwatch.pod" (list .root $values) | nindent 6 }}
      serviceAccountName: {{ include "loopwatch.name" .root }}-{{ .component }}
      containers:
        # Fluent Bit's exclude_path knows this name too.
        - name: loopwatch-{{ .component }}
          {{- include "loopwatch.container" .root | nindent 10 }}
          command: [loopwatch-ingest]
          args:
            - {{ print "--server=" ($values.serverURL | default (include "loopwatch.url" .root)) | quote }}
            {{- with $values.cluster }}
            - {{ print "--cluster=" . | quote }}
            {{- end }}
            {{- range .args }}
            - {{ quote . }}
            {{- end }}
            {{- with $values.namespace }}
            - {{ print "--namespace=" . | quote }}
            {{- end }}
            {{- if .token.name }}
            - --token-file=/etc/loopwatch/token
            {{- end }}
            {{- if $values.ca.secret.name }}
            - --ca-file=/etc/loopwatch/ca.crt
            {{- end }}
          resources: {{- toYaml $values.containerResources | nindent 12 }}
      {{- if or .token.name $values.ca.secret.name }}
          volumeMounts:
            - {name: settings, mountPath: /etc/loopwatch, readOnly: true}
      volumes:
        - name: settings
          projected:
            defaultMode: 288 # 0440
            sources:
              {{- if .token.name }}
              {{- include "loopwatch.secretFile" (list .token "token") | nindent 14 }}
              {{- end }}
              {{- if $values.ca.secret.name }}
              {{- include "loopwatch.secretFile" (list $values.ca.secret "ca.crt") | nindent 14 }}
              {{- end }}
      {{- end }}
{{- end }}

{{/*
A sender's ServiceAccount and its role, which is for the whole cluster unless a namespace is given.
Takes a dict of root, component, namespace and rules.
*/}}
{{- define "loopwatch.account" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "loopwatch.name" .root }}-{{ .component }}
  namespace: {{ .root.Release.Namespace }}
  labels: {{- include "loopwatch.labels" (list .root .component) | nindent 4 }}
---
{{ include "loopwatch.role" . }}
{{- end }}

{{/* The role and its binding alone. */}}
{{- define "loopwatch.role" -}}
{{- $account := print (include "loopwatch.name" .root) "-" .component -}}
{{- $labels := include "loopwatch.labels" (list .root .component) -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) -}}
{{- /* The role lives outside the release's namespace, where another release may have this name. */ -}}
{{- $role := print $account ":" .root.Release.Namespace -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $role }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- $labels | nindent 4 }}
rules: {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $role }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- $labels | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $role }}
subjects:
  - {kind: ServiceAccount, name: {{ $account }}, namespace: {{ .root.Release.Namespace }}}
{{- end }}
