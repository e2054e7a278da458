{{- if .Values.watch.enabled }}
{{- $watch := .Values.watch }}
{{- $resources := list }}
{{- range $watch.resources }}
{{- $resources = append $resources (print .resource "." .group | trimSuffix ".") }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "loopwatch.name" . }}-watch
  namespace: {{ .Release.Namespace }}
  labels: {{- include "loopwatch.labels" (list . "watch") | nindent 4 }}
spec:
  replicas: 1
  selector:
    matchLabels: {{- include "loopwatch.selector" (list . "watch") | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "loopwatch.labels" (list . "watch") | fromYaml) $watch.podLabels | toYaml | nindent 8 }}
      {{- with $watch.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "loopwatch.pod" (list . $watch) | nindent 6 }}
      serviceAccountName: {{ include "loopwatch.name" . }}-watch
      containers:
        # Fluent Bit's exclude_path knows this name too.
        - name: loopwatch-watch
          {{- include "loopwatch.container" . | nindent 10 }}
          command: [loopwatch-ingest]
          args:
            - {{ print "--server=" ($watch.serverURL | default (include "loopwatch.url" .)) | quote }}
            - {{ print "--cluster=" $watch.cluster | quote }}
            - --watch={{ join "," $resources }}
            {{- with $watch.namespace }}
            - {{ print "--namespace=" . | quote }}
            {{- end }}
            {{- if $watch.token.secret.name }}
            - --token-file=/etc/loopwatch/token
            {{- end }}
            {{- if $watch.ca.secret.name }}
            - --ca-file=/etc/loopwatch/ca.crt
            {{- end }}
          resources: {{- toYaml $watch.containerResources | nindent 12 }}
      {{- if or $watch.token.secret.name $watch.ca.secret.name }}
          volumeMounts:
            - {name: settings, mountPath: /etc/loopwatch, readOnly: true}
      volumes:
        - name: settings
          projected:
            defaultMode: 288 # 0440
            sources:
              {{- if $watch.token.secret.name }}
              {{- include "loopwatch.secretFile" (list $watch.token.secret "token") | nindent 14 }}
              {{- end }}
              {{- if $watch.ca.secret.name }}
              {{- include "loopwatch.secretFile" (list $watch.ca.secret "ca.crt") | nindent 14 }}
              {{- end }}
      {{- end }}
{{- end }}
