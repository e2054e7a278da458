{{- if .Values.server.enabled }}
{{- $server := .Values.server }}
{{- $auth := .Values.auth }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "loopwatch.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "loopwatch.labels" (list . "server") | nindent 4 }}
spec:
  replicas: {{ $server.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "loopwatch.selector" (list . "server") | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "loopwatch.labels" (list . "server") | fromYaml) $server.podLabels | toYaml | nindent 8 }}
      # The configuration is read at start, so a change to it must replace the pods.
      annotations: {{- merge (dict "checksum/config" (toYaml $server.config | sha256sum)) $server.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "loopwatch.pod" (list . $server) | nindent 6 }}
      serviceAccountName: {{ include "loopwatch.name" . }}
      automountServiceAccountToken: false
      topologySpreadConstraints:
        {{- with $server.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "loopwatch.selector" (list . "server") | nindent 14 }}
        {{- end }}
      containers:
        # Fluent Bit's exclude_path knows this name, and so does not send loopwatch its own log.
        - name: loopwatch
          {{- include "loopwatch.container" . | nindent 10 }}
          command: [loopwatch-server]
          args:
            - --listen=:9470
            - --metrics-listen=:9471
            - --log-level={{ $server.logLevel }}
            - --database-url-file=/etc/loopwatch/database-url
            {{- if $auth.ingestTokens.secret.name }}
            - --ingest-tokens-file=/etc/loopwatch/ingest-tokens
            {{- end }}
            {{- if $auth.basic.secret.name }}
            - --basic-auth-file=/etc/loopwatch/htpasswd
            {{- end }}
            {{- with $auth.proxy.userHeader }}
            - {{ print "--proxy-user-header=" . | quote }}
            - {{ print "--trusted-proxies=" (join "," $auth.proxy.trustedProxies) | quote }}
            {{- end }}
            {{- if $auth.allowUnauthenticated }}
            - --allow-unauthenticated
            {{- end }}
            {{- if .Values.tls.secretName }}
            - --tls-cert-file=/etc/loopwatch/tls.crt
            - --tls-key-file=/etc/loopwatch/tls.key
            {{- end }}
            {{- if $server.config }}
            - --config=/etc/loopwatch/config.yaml
            {{- end }}
            - {{ print "--external-url=" ($server.externalURL | default (include "loopwatch.url" .)) | quote }}
            {{- with $server.alertLabels }}
            - {{ print "--alert-labels=" (join "," .) | quote }}
            {{- end }}
            {{- with $server.logsURL }}
            - {{ print "--logs-url=" . | quote }}
            {{- end }}
            {{- range $server.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with $server.extraEnv }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: http, containerPort: 9470}
            - {name: metrics, containerPort: 9471}
          # Ten minutes for a migration, this replica's or another's.
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 300
          # /healthz holds while Postgres is away, since a restart would not bring it back.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle:
            # Serves on until the Service has stopped sending to this pod.
            preStop:
              sleep: {seconds: 5}
          resources: {{- toYaml $server.resources | nindent 12 }}
          volumeMounts:
            - {name: settings, mountPath: /etc/loopwatch, readOnly: true}
            {{- with $server.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: settings
          projected:
            defaultMode: 288 # 0440
            sources:
              {{- include "loopwatch.secretFile" (list .Values.database.secret "database-url") | nindent 14 }}
              {{- if $auth.ingestTokens.secret.name }}
              {{- include "loopwatch.secretFile" (list $auth.ingestTokens.secret "ingest-tokens") | nindent 14 }}
              {{- end }}
              {{- if $auth.basic.secret.name }}
              {{- include "loopwatch.secretFile" (list $auth.basic.secret "htpasswd") | nindent 14 }}
              {{- end }}
              {{- with .Values.tls.secretName }}
              - secret:
                  name: {{ quote . }}
                  items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
              {{- end }}
              {{- if $server.config }}
              - configMap:
                  name: {{ include "loopwatch.name" . }}
              {{- end }}
        {{- with $server.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "loopwatch.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "loopwatch.labels" (list . "server") | nindent 4 }}
automountServiceAccountToken: false
{{- if $server.config }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "loopwatch.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "loopwatch.labels" (list . "server") | nindent 4 }}
data:
  config.yaml: {{ toYaml $server.config | quote }}
{{- end }}
{{- end }}
