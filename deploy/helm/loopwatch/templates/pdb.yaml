{{- if and .Values.server.enabled .Values.podDisruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "loopwatch.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "loopwatch.labels" (list . "server") | nindent 4 }}
spec:
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
  # While Postgres is away no replica is ready, which must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "loopwatch.selector" (list . "server") | nindent 6 }}
{{- end }}
