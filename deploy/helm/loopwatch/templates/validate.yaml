{{- /* Names every missing value at once, before a pod can crash for want of it. */ -}}
{{- $faults := list }}
{{- $auth := .Values.auth }}
{{- $collector := .Values.collector | default dict }}
{{- if not (and .Values.image.repository .Values.image.tag) }}
  {{- $faults = append $faults "Set image.repository and image.tag to an image built from deploy/Dockerfile." }}
{{- end }}

{{- if .Values.server.enabled }}
  {{- if not .Values.database.secret.name }}
    {{- $faults = append $faults "Set database.secret.name to a Secret that holds the Postgres URL." }}
  {{- end }}
  {{- if not (or $auth.ingestTokens.secret.name $auth.allowUnauthenticated) }}
    {{- $faults = append $faults "Set auth.ingestTokens.secret.name to a Secret of the shippers' tokens, or set auth.allowUnauthenticated." }}
  {{- end }}
  {{- if not (or $auth.basic.secret.name $auth.proxy.userHeader $auth.allowUnauthenticated) }}
    {{- $faults = append $faults "Set auth.basic.secret.name or auth.proxy to guard the pages and the API, or set auth.allowUnauthenticated." }}
  {{- end }}
  {{- if ne (empty $auth.proxy.userHeader) (empty $auth.proxy.trustedProxies) }}
    {{- $faults = append $faults "Set auth.proxy.userHeader and auth.proxy.trustedProxies together." }}
  {{- end }}
{{- else if or (not (or .Values.watch.enabled $collector.enabled)) (and .Values.watch.enabled (not .Values.watch.serverURL)) (and $collector.enabled (not $collector.serverURL)) }}
  {{- $faults = append $faults "Without the server, set watch.enabled and watch.serverURL, or collector.enabled and collector.serverURL." }}
{{- end }}

{{- if and $collector.enabled $collector.serverURL }}
  {{- if not (or $collector.token.secret.name $auth.allowUnauthenticated) }}
    {{- $faults = append $faults "Set collector.token.secret.name to a Secret that holds one of this cluster's ingest tokens." }}
  {{- end }}
{{- end }}

{{- if .Values.watch.enabled }}
  {{- if not .Values.watch.cluster }}
    {{- $faults = append $faults "Set watch.cluster to the name that this cluster's logs are sent under." }}
  {{- end }}
  {{- if not .Values.watch.resources }}
    {{- $faults = append $faults "List what to watch in watch.resources." }}
  {{- end }}
  {{- range .Values.watch.resources }}
    {{- if and (not .group) (has .resource (list "secrets" "secret")) }}
      {{- $faults = append $faults "Take Secrets out of watch.resources: the watch never reads them." }}
    {{- end }}
  {{- end }}
  {{- if and (not .Values.watch.token.secret.name) (or $auth.ingestTokens.secret.name (not $auth.allowUnauthenticated)) }}
    {{- $faults = append $faults "Set watch.token.secret.name to a Secret that holds one of this cluster's ingest tokens." }}
  {{- end }}
{{- end }}

{{- with $faults }}
  {{- fail (print "\n- " (join "\n- " .)) }}
{{- end }}
