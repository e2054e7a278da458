# Values for the official chart, fluent/fluent-bit. The pipeline is the file beside this one:
#
#   helm install fluent-bit fluent/fluent-bit -n logging -f deploy/fluent-bit/helm-values.yaml \
#     --set-file 'config.extraFiles.loopwatch\.yaml=deploy/fluent-bit/fluent-bit.yaml'
#
# The Secret loopwatch-shipper holds this cluster's name and its ingest token.

env:
  - name: LOOPWATCH_HOST
    value: loopwatch.loopwatch.svc
  # Set outright, or a Service named loopwatch in this namespace would make it a tcp:// URL.
  - name: LOOPWATCH_PORT
    value: "9470"
  - name: LOOPWATCH_CLUSTER
    valueFrom:
      secretKeyRef: {name: loopwatch-shipper, key: cluster}
  - name: LOOPWATCH_TOKEN
    valueFrom:
      secretKeyRef: {name: loopwatch-shipper, key: token}

args:
  - --workdir=/fluent-bit/etc
  - --config=/fluent-bit/etc/conf/loopwatch.yaml
  # Metrics and probes, on the chart's port 2020.
  - --http

# The chart's own pipeline, which is not loaded.
config:
  service: |
    {{- $_ := required "add --set-file 'config.extraFiles.loopwatch\\.yaml=deploy/fluent-bit/fluent-bit.yaml'" (index .Values.config.extraFiles "loopwatch.yaml") -}}
  inputs: ""
  filters: ""
  outputs: ""
  customParsers: ""

# The default probe fails on errors of the output, so an outage of loopwatch would stall a rollout.
readinessProbe:
  httpGet: {path: /, port: http}

daemonSetVolumes:
  - name: logs
    hostPath: {path: /var/log}
  # Where the links in /var/log lead on a node that runs Docker.
  - name: docker-logs
    hostPath: {path: /var/lib/docker/containers}
  # Positions and undelivered chunks outlive the pod.
  - name: state
    hostPath: {path: /var/lib/fluent-bit/loopwatch, type: DirectoryOrCreate}
daemonSetVolumeMounts:
  - {name: logs, mountPath: /var/log, readOnly: true}
  - {name: docker-logs, mountPath: /var/lib/docker/containers, readOnly: true}
  - {name: state, mountPath: /var/lib/fluent-bit/loopwatch}

# It runs as root, who owns the node's logs, but with no capabilities.
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
  seccompProfile: {type: RuntimeDefault}

# Operators run on control-plane and other tainted nodes too.
tolerations:
  - operator: Exists

resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 512Mi}
