# On top of minimal.yaml.
image: {pullSecrets: [registry]}
auth:
  proxy: {userHeader: X-Forwarded-User, trustedProxies: [10.8.0.0/16, "fd00::/8"]}
tls: {secretName: serving}
server:
  replicas: 3
  externalURL: https://loopwatch.example
  logsURL: "https://logs.example/?q={namespace}/{name}"
  config:
    thresholds: {hot_loop: {per_minute: 45}}
  extraArgs: [--retention-history=2160h]
  extraEnv: [{name: LOOPWATCH_LOG_FORMAT, value: json}]
  extraVolumes: [{name: scratch, emptyDir: {}}]
  extraVolumeMounts: [{name: scratch, mountPath: /scratch}]
  podLabels: {team: pottery}
  podAnnotations: {example.org/owner: pottery}
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: [{key: monitoring, operator: Exists}]
service: {type: LoadBalancer, port: 443, annotations: {example.org/internal: "true"}}
podDisruptionBudget: {maxUnavailable: 34%}
serviceMonitor: {enabled: true, labels: {release: stack}}
prometheusRule: {enabled: true, labels: {release: stack}}
dashboards: {enabled: true, annotations: {grafana_folder: loopwatch}}
watch:
  enabled: true
  cluster: test-east
  resources: [{group: apps, resource: deployments}, {group: "", resource: services}]
  token: {secret: {name: access}}
  ca: {secret: {name: serving}}
collector:
  enabled: true
  ca: {secret: {name: serving}}
