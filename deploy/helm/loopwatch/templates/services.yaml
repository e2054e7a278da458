{{- if .Values.server.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "loopwatch.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "loopwatch.labels" (list . "server") | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "loopwatch.selector" (list . "server") | nindent 4 }}
  ports:
    - name: {{ if .Values.tls.secretName }}https{{ else }}http{{ end }}
      port: {{ .Values.service.port }}
      targetPort: http
---
# Metrics need no credentials, so they stay off the Service that may get a load balancer.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "loopwatch.name" . }}-metrics
  namespace: {{ .Release.Namespace }}
  labels: {{- include "loopwatch.labels" (list . "metrics") | nindent 4 }}
spec:
  clusterIP: None
  # A replica that has lost Postgres is not ready, and must still be scraped to say so.
  publishNotReadyAddresses: true
  selector: {{- include "loopwatch.selector" (list . "server") | nindent 4 }}
  ports:
    - {name: metrics, port: 9471, targetPort: metrics}
{{- end }}
