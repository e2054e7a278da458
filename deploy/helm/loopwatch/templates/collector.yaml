{{/*
RBAC cannot say "all but Secrets", so the core group's resources are named, and the schema keeps that
group and wildcards out of collector.apiGroups. Only pods/log has get, the verb of proxies and consoles.
*/}}
{{- define "loopwatch.collectorRules" -}}
rules:
  - apiGroups: [""]
    resources: [configmaps, events, namespaces, persistentvolumeclaims, pods, serviceaccounts, services]
    verbs: [list, watch]
  - {apiGroups: [apps], resources: [daemonsets, deployments, statefulsets], verbs: [list, watch]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [cronjobs], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses, networkpolicies], verbs: [list, watch]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [list, watch]
  - {apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [list, watch]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list, watch]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterrolebindings, clusterroles, rolebindings, roles], verbs: [list, watch]}
  {{- with .apiGroups }}
  - {apiGroups: {{ toJson . }}, resources: ["*"], verbs: [list, watch]}
  {{- end }}
  {{- if .logs }}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  {{- end }}
{{- end }}

{{- /* With --reuse-values, an upgrade from an older chart has no such values. */}}
{{- if (.Values.collector).enabled }}
{{- $collector := .Values.collector }}
{{- $rules := (include "loopwatch.collectorRules" $collector | fromYaml).rules }}
{{- $args := list "--scan" }}
{{- if $collector.logs }}
{{- $args = append $args "--logs" }}
{{- end }}
{{- range $collector.operators }}
{{- $args = append $args (print "--operator=" .) }}
{{- end }}
{{- $token := $collector.token.secret }}
{{- if and (not $token.name) (not $collector.serverURL) }}
{{- $token = .Values.auth.ingestTokens.secret }}
{{- end }}
{{ include "loopwatch.account" (dict "root" . "component" "collector" "namespace" $collector.namespace "rules" $rules) }}
---
{{- if and $collector.namespace $collector.readClusterRoles }}
{{- $rule := dict "apiGroups" (list "rbac.authorization.k8s.io") "resources" (list "clusterrolebindings" "clusterroles") "verbs" (list "list" "watch") }}
{{ include "loopwatch.role" (dict "root" . "component" "collector" "namespace" "" "rules" (list $rule)) }}
---
{{- end }}
{{ include "loopwatch.sender" (dict "root" . "component" "collector" "values" $collector "args" (concat $args $collector.extraArgs) "token" $token) }}
{{- end }}
