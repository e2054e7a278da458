# Sends a node's container logs to loopwatch, and keeps them on disk while it is away.
# docs/fluent-bit.md lists the variables. Their defaults need Fluent Bit 5.0.6 or
# later (4.2.5 in the 4.2 series).

service:
  flush: 1
  # Keep this folder on a host volume: it has to outlive the pod.
  storage.path: ${LOOPWATCH_STATE_DIR:-/var/lib/fluent-bit/loopwatch}/chunks
  # Left alone, retries back off to half an hour, and so would the recovery.
  scheduler.base: 2
  scheduler.cap: 30

pipeline:
  inputs:
    - name: tail
      path: ${LOOPWATCH_LOG_PATH:-/var/log/containers/*.log}
      # Tags each file as if it were in the usual folder, which the filter expects.
      tag: kube.var.log.containers.<file>
      tag_regex: (?<file>[^/]+)$
      # Files are named <pod>_<namespace>_<container>-<id>.log. These two containers
      # log about what they are sent, so reading them would feed back.
      exclude_path: "*_*_fluent-bit-*.log,*_*_loopwatch-*.log"
      # Rejoins split lines and keeps the runtime's time, by which loopwatch tells
      # a line that was sent twice from one that was logged twice.
      multiline.parser: cri, docker
      read_from_head: on
      refresh_interval: 5
      rotate_wait: 30
      db: ${LOOPWATCH_STATE_DIR:-/var/lib/fluent-bit/loopwatch}/positions.db
      # A new file that reuses an inode must not inherit the old one's position.
      db.compare_filename: on
      storage.type: filesystem
      # Without skip_long_lines, one oversized line would end the reading of its file.
      buffer_max_size: 4M
      skip_long_lines: on

  filters:
    - name: kubernetes
      match: kube.*
      kube_url: ${LOOPWATCH_KUBE_URL:-https://kubernetes.default.svc}
      kube_token_file: ${LOOPWATCH_KUBE_TOKEN_FILE:-/var/run/secrets/kubernetes.io/serviceaccount/token}
      # A pod larger than this buffer would come with no metadata at all.
      buffer_size: 1M
      # loopwatch parses the line itself. Merging would drop repeated keys.
      merge_log: off
      annotations: off

  outputs:
    - name: http
      match: kube.*
      host: ${LOOPWATCH_HOST:-127.0.0.1}
      port: ${LOOPWATCH_PORT:-9470}
      uri: /api/v1/logs?cluster=${LOOPWATCH_CLUSTER:-default}
      # A wrong token, or one for another cluster, makes Fluent Bit delete each chunk.
      header: Authorization Bearer ${LOOPWATCH_TOKEN:-none}
      tls: ${LOOPWATCH_TLS:-off}
      tls.verify_hostname: on
      format: json_lines
      compress: gzip
      # The tag names the pod even when the API server could not be asked.
      header_tag: X-Fluent-Tag
      # The default gives up after one retry and deletes the chunk.
      retry_limit: no_limits
      storage.total_limit_size: ${LOOPWATCH_BUFFER_LIMIT:-2G}
