# Sends a node's container logs to loopwatch, and keeps them on disk while it is away.
# It needs the contrib or k8s distribution. docs/shippers.md lists the variables.
# Run it with runAsUser: 0. Pod logs belong to root, and the image's own user cannot read them.

extensions:
  file_storage:
    # Keep this folder on a host volume: it has to outlive the pod.
    directory: ${env:LOOPWATCH_STATE_DIR:-/var/lib/otelcol/loopwatch}
    create_directory: true

receivers:
  file_log:
    include:
      - /var/log/pods/*/*/*.log
    # These containers log about what they are sent, so reading them would feed back.
    exclude:
      - /var/log/pods/*/loopwatch/*.log
      - /var/log/pods/*/otc-container/*.log
      - /var/log/pods/*/opentelemetry-collector/*.log
    start_at: beginning
    storage: file_storage
    # The container operator takes the pod's name from the path.
    include_file_path: true
    # The runtime may split a long line just after a space.
    preserve_trailing_whitespaces: true
    retry_on_failure:
      enabled: true
      max_elapsed_time: 0
    operators:
      # Rejoins split lines and keeps the runtime's time, by which loopwatch tells
      # a line that was sent twice from one that was logged twice.
      - type: container

exporters:
  otlp_http/loopwatch:
    # Unlike endpoint, this is used as it stands, and so can hold the query.
    logs_endpoint: ${env:LOOPWATCH_URL:-http://127.0.0.1:9470}/v1/logs?cluster=${env:LOOPWATCH_CLUSTER:-default}
    # The Collector drops what is sent with a wrong token, or one for another cluster.
    headers:
      Authorization: Bearer ${env:LOOPWATCH_TOKEN:-none}
    # loopwatch may wait 30 s for Postgres before it answers.
    timeout: 60s
    retry_on_failure:
      # The default deletes a batch after five minutes.
      max_elapsed_time: 0
    sending_queue:
      storage: file_storage
      # In batches. The default of 1000 can fill within minutes.
      queue_size: 100000
      # When it is full, reading pauses and the lines wait in the kubelet's files.
      block_on_overflow: true

service:
  extensions: [file_storage]
  pipelines:
    # No batch processor: what it holds in memory is lost in a crash.
    logs/loopwatch:
      receivers: [file_log]
      exporters: [otlp_http/loopwatch]
