# Sends a node's container logs to loopwatch, and keeps them on disk while it is away.
# Write your server and cluster into the uri: Vector expands no variables by default.
# docs/shippers.md says what the DaemonSet needs.

# Keep this folder on a host volume: it has to outlive the pod.
data_dir: /var/lib/vector

# For a server with ingest tokens: a mounted Secret with the key "token".
# secret:
#   loopwatch: {type: directory, path: /etc/loopwatch, remove_trailing_whitespace: true}

sources:
  containers:
    type: kubernetes_logs
    # Setting this replaces the defaults, so the first two are repeated. The two
    # containers log about what they are sent, and reading them would feed back.
    exclude_paths_glob_patterns:
      - "**/*.gz"
      - "**/*.tmp"
      - /var/log/pods/*/vector/**
      - /var/log/pods/*/loopwatch/**
    # Left alone, new files are sought once a minute, which can miss a short-lived pod.
    glob_minimum_cooldown_ms: 5000
    # loopwatch cannot join the pieces of a line that fall in two requests.
    auto_partial_merge: true
    max_line_bytes: 1048576

sinks:
  loopwatch:
    type: http
    inputs: [containers]
    uri: http://loopwatch.monitoring.svc:9470/api/v1/logs?cluster=default
    # For a server with ingest tokens.
    # auth: {strategy: bearer, token: "SECRET[loopwatch.token]"}
    # Keeps what is sent with a wrong token, which the default drops. The list replaces the
    # default's 408, 429 and 5xx. Before Vector 0.56, remove this setting.
    retry_strategy:
      type: custom
      status_codes: [401, 403, 408, 429, 500, 502, 503, 504]
    compression: zstd
    encoding:
      codec: json
      # Annotations would be most of each event. The labels are for --alert-labels.
      only_fields:
        - file
        - kubernetes.container_image
        - kubernetes.container_name
        - kubernetes.pod_labels
        - kubernetes.pod_name
        - kubernetes.pod_namespace
        - message
        - source_type
        - stream
        - timestamp
    framing:
      method: newline_delimited
    batch:
      max_bytes: 4000000
      timeout_secs: 1
    request:
      # The number of attempts has no limit by default. This caps the wait between two.
      retry_max_duration_secs: 30
    buffer:
      type: disk
      max_size: 2147483648
      # When it is full, reading pauses and the lines wait in the kubelet's files.
      when_full: block
