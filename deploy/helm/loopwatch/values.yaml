# docs/kubernetes.md walks through an installation. The chart makes no Secrets: it names yours.

# No image is published: build deploy/Dockerfile and push it to your registry.
image:
  repository: ""
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# Replaces the resources' name: the release's, with -loopwatch added unless it has that word.
fullnameOverride: ""

database:
  # Holds a postgres:// URL. CloudNativePG's <cluster>-app Secret fits as it is.
  secret: {name: "", key: uri}

auth:
  # For shippers: one "CLUSTER TOKEN" per line. Re-read when it changes.
  ingestTokens:
    secret: {name: "", key: tokens}
  # For the pages and the API: htpasswd lines with bcrypt...
  basic:
    secret: {name: "", key: htpasswd}
  # ...or the header in which a proxy at one of these CIDRs names the user.
  proxy:
    userHeader: ""
    trustedProxies: []
  # Leaves open whichever of the two has no credentials.
  allowUnauthenticated: false

tls:
  # A kubernetes.io/tls Secret, re-read when it changes. Empty serves plain HTTP.
  secretName: ""

server:
  # Turn it off to run only the collector or the watch, in a cluster that reports to another.
  enabled: true
  replicas: 2
  # Where people reach the pages. Alerts and dashboards link to it.
  externalURL: ""
  # Labels of an operator's pods to put on its alerts, such as [team].
  alertLabels: []
  # A template for the link to your log store: docs/dashboard.md.
  logsURL: ""
  logLevel: info
  # Thresholds and ignore rules: docs/configuration.md.
  config: {}
  # Any other flag, such as --retention-history=2160h.
  extraArgs: []
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # Empty spreads the replicas over nodes where it can.
  topologySpreadConstraints: []

service:
  type: ClusterIP
  port: 9470
  annotations: {}

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# For every pod. On OpenShift, set the three ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

# kube-prometheus-stack ignores these two unless their labels have release: <its release>.
serviceMonitor:
  enabled: false
  labels: {}
  # The alerts need a scrape at least once a minute.
  interval: 30s
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's dashboard sidecar.
dashboards:
  enabled: false
  # Empty is the release's namespace.
  namespace: ""
  labels: {grafana_dashboard: "1"}
  annotations: {}

# Finds the operators, and watches them and their objects: docs/scan.md. It only reads, and never Secrets.
collector:
  enabled: false
  # The groups of your custom resources, such as cert-manager.io. The verdict names those that are missing.
  apiGroups: []
  # Reads the operators' logs too. Leave it off if a shipper sends them.
  logs: false
  # Operators that it does not find by itself, as [NAMESPACE/]NAME.
  operators: []
  # The name that this cluster's logs are sent under. Empty is the token's cluster, or "default".
  cluster: ""
  # Empty reads all namespaces, with a ClusterRole.
  namespace: ""
  # With a namespace, still lets it list ClusterRoles and their bindings, which tell the operators.
  # Turn it off if you may not make a ClusterRole. The verdict then says that they were denied.
  readClusterRoles: true
  # Holds one of this cluster's ingest tokens. Empty takes it from auth.ingestTokens; if that has
  # several clusters, set cluster.
  token:
    secret: {name: "", key: token}
  # Empty is this release's Service.
  serverURL: ""
  # Holds the CA of the server's certificate, if that is not a public one.
  ca:
    secret: {name: "", key: ca.crt}
  # Any other flag, such as --since=1h.
  extraArgs: []
  containerResources:
    requests: {cpu: 50m, memory: 256Mi}
    limits: {memory: 1Gi}
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}

# In place of the collector, watches only the resources that you name: docs/watch.md.
watch:
  enabled: false
  # The name that this cluster's logs are sent under.
  cluster: ""
  # Such as {group: apps, resource: deployments}. The core group is "". Secrets are refused.
  resources: []
  # Empty watches all namespaces, with a ClusterRole.
  namespace: ""
  # Holds one of this cluster's ingest tokens.
  token:
    secret: {name: "", key: token}
  # Empty is this release's Service.
  serverURL: ""
  # Holds the CA of the server's certificate, if that is not a public one.
  ca:
    secret: {name: "", key: ca.crt}
  containerResources:
    requests: {cpu: 20m, memory: 128Mi}
    limits: {memory: 1Gi}
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
