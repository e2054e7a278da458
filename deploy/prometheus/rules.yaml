# Alerts for loopwatch. docs/alerts.md has the set-up and a runbook for each.
#
# Every rule aggregates the replicas away. A target label called cluster renames loopwatch's
# own to exported_cluster, so label_replace takes it back.
groups:
  - name: loopwatch-problems
    rules:
      # The base of every link. It outlasts the server.
      - record: url:loopwatch_external_url_info:last
        expr: topk(1, max by (url) (loopwatch_external_url_info or on () last_over_time(loopwatch_external_url_info[1d])))

      # Each fault under the labels that it began with, and 0 while it is muted. The second metric
      # is for a server that is older than these rules.
      - record: problem:loopwatch_alert_objects:max
        expr: |
          label_replace(
            max by (
              problem, cluster, operator, operator_namespace, controller, type, cause, severity,
              team # The labels in the server's --alert-labels.
            ) (
              label_replace(
                loopwatch_alert_objects
                or
                (loopwatch_problem_objects unless on (problem) loopwatch_problem_muted == 1 unless on () loopwatch_alert_objects),
                "cluster", "$1", "exported_cluster", "(.+)"
              )
            ),
            "namespace", "$1", "operator_namespace", "(.+)"
          )

      # The faults that call for someone.
      # 1. One that has paged does not begin a warning as it eases.
      # 2. What has fired goes on firing when the severity changes, so nobody is told "resolved".
      # 3. While no replica can read the database, what is firing keeps its last value.
      - record: problem:loopwatch_problem_objects:alerting
        expr: |
          (
            problem:loopwatch_alert_objects:max > 0
            unless on (problem, severity) (
              problem:loopwatch_alert_objects:max{severity="warning"}
              and on (problem) ALERTS{alertname="LoopwatchProblem", alertstate="firing", severity="critical"}
              unless on (problem, severity) ALERTS{alertname="LoopwatchProblem", alertstate="firing"}
            )
          )
          or on (problem, severity)
          (
            0 * last_over_time(problem:loopwatch_problem_objects:alerting[5m])
            + on (problem) group_left () max by (problem) (problem:loopwatch_alert_objects:max > 0)
            and on (problem, severity) ALERTS{alertname="LoopwatchProblem", alertstate="firing"}
          )
          or on (problem, severity)
          (
            problem:loopwatch_problem_objects:alerting
            and on (problem, severity) ALERTS{alertname="LoopwatchProblem", alertstate="firing"}
            unless on () loopwatch_database_up == 1
          )

      # A firing alert outlasts its fault by five minutes, which bridges a gap in the logs. A mute
      # ends it at once. Its text is looked up, since a label that changed would make a new alert.
      - alert: LoopwatchProblem
        expr: |
          problem:loopwatch_problem_objects:alerting
          or on (problem, severity)
          (
            last_over_time(problem:loopwatch_problem_objects:alerting[5m])
            and on (problem, severity) ALERTS{alertname="LoopwatchProblem", alertstate="firing"}
            unless on (problem) problem:loopwatch_alert_objects:max == 0
          )
        for: 2m
        labels:
          severity: '{{ $labels.severity }}'
        annotations:
          summary: |-
            {{- $text := printf "loopwatch_alert_text_timestamp_seconds{problem=%q}" $labels.problem }}
            {{- $text = printf "topk(1, %s or on () last_over_time(%s[1d]))" $text $text | query }}
            {{- range $text }}{{ .Labels.summary }}{{ else }}{{ $labels.operator }} has a problem of type {{ $labels.type }}.{{ end }}
          description: |-
            {{- $text := printf "loopwatch_alert_text_timestamp_seconds{problem=%q}" $labels.problem }}
            {{- $text = printf "topk(1, %s or on () last_over_time(%s[1d]))" $text $text | query }}
            {{- $now := $labels }}{{ $id := $labels.problem }}
            {{- range $text }}{{ $now = .Labels }}{{ $id = .Labels.current_problem -}}
            {{ .Labels.summary }} (As of {{ .Value | humanizeTimestamp | reReplaceAll ":.. [+]0000" "" }}.)
            {{ with .Labels.first_step }}First step: {{ . }}
            {{ end }}{{ end }}
            {{- if eq $labels.operator "unknown" }}An operator{{ else }}{{ $labels.operator }}{{ end }}
            {{- if ne $labels.controller "unknown" }} (controller {{ $labels.controller }}){{ end }} in {{ $labels.cluster }}: {{ $now.type }}
            {{- if ne $now.cause "unknown" }} ({{ $now.cause }}){{ end }}
            {{- if ne $now.type "operator-fault" }} on {{ printf "%.0f" $value }} object{{ if ne $value 1.0 }}s{{ end }}{{ end }}.
            {{- $worst := printf "loopwatch_problem_worst_object_info{problem=%q}" $id }}
            {{- with printf "topk by (rank) (1, %s or on () last_over_time(%s[1h]))" $worst $worst | query | sortByLabel "rank" }}
            {{- if eq $now.type "operator-fault" }} Affected:{{ else }} Worst:{{ end }}
            {{- range $i, $sample := . }}{{ if $i }},{{ end }} {{ $sample | label "object" }}{{ end }}.
            {{- end }}
            {{ range query "url:loopwatch_external_url_info:last" }}{{ .Labels.url }}{{ end }}/problems/{{ $id }}
          dashboard_url: |-
            {{- $text := printf "loopwatch_alert_text_timestamp_seconds{problem=%q}" $labels.problem }}
            {{- $text = printf "topk(1, %s or on () last_over_time(%s[1d]))" $text $text | query -}}
            {{ range query "url:loopwatch_external_url_info:last" }}{{ .Labels.url }}{{ end }}/problems/
            {{- range $text }}{{ .Labels.current_problem }}{{ else }}{{ $labels.problem }}{{ end }}
          runbook_url: |-
            {{- $text := printf "loopwatch_alert_text_timestamp_seconds{problem=%q}" $labels.problem }}
            {{- $text = printf "topk(1, %s or on () last_over_time(%s[1d]))" $text $text | query -}}
            {{ range query "url:loopwatch_external_url_info:last" }}{{ .Labels.url }}{{ end }}/docs/incidents/
            {{- range $text }}{{ .Labels.type }}{{ else }}{{ $labels.type }}{{ end }}.md

  # The rules that read the database's series end in an "or ALERTS" clause, which keeps
  # a firing alert firing while those series are absent.
  - name: loopwatch-health
    rules:
      - alert: LoopwatchDown
        expr: absent(loopwatch_build_info)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Prometheus can scrape no loopwatch replica.
          description: No replica has answered for 5 minutes, so new problems in operators go unseen. Read the error on Prometheus's targets page, then check loopwatch's pods and their logs.
          runbook_url: '{{ range query "url:loopwatch_external_url_info:last" }}{{ .Labels.url }}{{ end }}/docs/alerts.md#loopwatchdown'

      # The window keeps a replica that restarts in the outage from resetting the alert.
      - alert: LoopwatchDatabaseDown
        expr: max(max_over_time(loopwatch_database_up[2m])) == 0
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: loopwatch cannot read its database.
          description: No replica has read Postgres for 5 minutes, so new problems in operators go unseen.
          runbook_url: '{{ range query "url:loopwatch_external_url_info:last" }}{{ .Labels.url }}{{ end }}/docs/alerts.md#loopwatchdatabasedown'

      # A line that waits in the inbox has not counted as an arrival yet. After a week, a cluster is taken to be gone.
      - alert: LoopwatchLogsStopped
        expr: |
          (
            time() - max by (cluster) (
              label_replace(loopwatch_last_arrival_timestamp_seconds, "cluster", "$1", "exported_cluster", "(.+)")
            ) > 10 * 60 < 7 * 24 * 3600
            unless on () (
              loopwatch_detection_lag_seconds{queue="inbox"} > 5 * 60
              unless on () ALERTS{alertname="LoopwatchLogsStopped", alertstate="firing"}
            )
          )
          or
          (
            max by (cluster) (ALERTS{alertname="LoopwatchLogsStopped", alertstate="firing"})
            unless on () loopwatch_database_up == 1
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A cluster's logs have stopped reaching loopwatch.
          description: No line has come from {{ $labels.cluster }} for 15 minutes or more, so problems there go unseen.
          runbook_url: '{{ range query "url:loopwatch_external_url_info:last" }}{{ .Labels.url }}{{ end }}/docs/alerts.md#loopwatchlogsstopped'

      # A collector sends a heartbeat twice a minute. The clauses are those of LoopwatchLogsStopped.
      - alert: LoopwatchCollectorStopped
        expr: |
          (
            time() - max by (cluster) (
              label_replace(loopwatch_collector_last_seen_timestamp_seconds, "cluster", "$1", "exported_cluster", "(.+)")
            ) > 10 * 60 < 7 * 24 * 3600
            unless on () (
              loopwatch_detection_lag_seconds{queue="inbox"} > 5 * 60
              unless on () ALERTS{alertname="LoopwatchCollectorStopped", alertstate="firing"}
            )
          )
          or
          (
            max by (cluster) (ALERTS{alertname="LoopwatchCollectorStopped", alertstate="firing"})
            unless on () loopwatch_database_up == 1
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A cluster's collector has stopped reporting to loopwatch.
          description: The collector in {{ $labels.cluster }} has been silent for 15 minutes or more, so faults that are not logged go unseen.
          runbook_url: '{{ range query "url:loopwatch_external_url_info:last" }}{{ .Labels.url }}{{ end }}/docs/alerts.md#loopwatchcollectorstopped'

      - alert: LoopwatchDetectionLagging
        expr: |
          max(loopwatch_detection_lag_seconds) > 60
          or
          (
            max(ALERTS{alertname="LoopwatchDetectionLagging", alertstate="firing"})
            unless on () loopwatch_database_up == 1
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: loopwatch is behind in evaluating logs.
          description: For 10 minutes, work has waited over a minute to be evaluated, so problems open and resolve late.
          runbook_url: '{{ range query "url:loopwatch_external_url_info:last" }}{{ .Labels.url }}{{ end }}/docs/alerts.md#loopwatchdetectionlagging'

      # Shippers retry these, so only a lasting refusal matters.
      - alert: LoopwatchWritesRefused
        expr: sum by (code) (rate(loopwatch_http_requests_total{handler=~"logs|otlp", code=~"429|503"}[5m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: loopwatch keeps asking shippers to try again later.
          description: Logs keep being answered with {{ $labels.code }}. They are lost once a shipper's buffer is full.
          runbook_url: '{{ range query "url:loopwatch_external_url_info:last" }}{{ .Labels.url }}{{ end }}/docs/alerts.md#loopwatchwritesrefused'

      # Shippers drop these, so one is enough.
      - alert: LoopwatchWritesInvalid
        expr: sum by (code) (rate(loopwatch_http_requests_total{handler=~"logs|otlp", code=~"400|413|415"}[15m])) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: loopwatch is refusing logs that it cannot read.
          description: Logs were answered with {{ $labels.code }} in the last 15 minutes. Shippers do not send those again.
          runbook_url: '{{ range query "url:loopwatch_external_url_info:last" }}{{ .Labels.url }}{{ end }}/docs/alerts.md#loopwatchwritesinvalid'

      # It waits longer than its window, so that one stray request does not fire it.
      - alert: LoopwatchTokensRefused
        expr: sum by (code) (rate(loopwatch_http_requests_total{handler=~"logs|otlp", code=~"401|403"}[5m])) > 0
        for: 6m
        labels:
          severity: warning
        annotations:
          summary: loopwatch is refusing a shipper's token.
          description: Logs keep being answered with {{ $labels.code }}, and the shipper may be dropping them.
          runbook_url: '{{ range query "url:loopwatch_external_url_info:last" }}{{ .Labels.url }}{{ end }}/docs/alerts.md#loopwatchtokensrefused'

      - alert: LoopwatchObjectLimitReached
        expr: |
          max by (cluster) (label_replace(loopwatch_cluster_objects, "cluster", "$1", "exported_cluster", "(.+)"))
            >= on () group_left () min(loopwatch_cluster_objects_limit)
          or
          (
            max by (cluster) (ALERTS{alertname="LoopwatchObjectLimitReached", alertstate="firing"})
            unless on () loopwatch_database_up == 1
          )
        for: 5m
        # A cluster at its cap dips under it whenever old objects expire.
        keep_firing_for: 15m
        labels:
          severity: warning
        annotations:
          summary: A cluster has as many objects as loopwatch allows.
          description: Lines about new objects in {{ $labels.cluster }} are dropped, so their problems go unseen.
          runbook_url: '{{ range query "url:loopwatch_external_url_info:last" }}{{ .Labels.url }}{{ end }}/docs/alerts.md#loopwatchobjectlimitreached'

      # This reads the time of the newest row, not the rise in loopwatch_set_aside_rows. A rise
      # would miss the first row, which starts the series, and be hidden when old rows expire.
      # Three hours is under Alertmanager's default repeat_interval, so one event notifies once.
      - alert: LoopwatchEvidenceSetAside
        expr: |
          time() - max by (cluster) (
            label_replace(loopwatch_last_set_aside_timestamp_seconds, "cluster", "$1", "exported_cluster", "(.+)")
          ) < 3 * 3600
          or
          (
            max by (cluster) (ALERTS{alertname="LoopwatchEvidenceSetAside", alertstate="firing"})
            unless on () loopwatch_database_up == 1
          )
        labels:
          severity: warning
        annotations:
          summary: loopwatch has set aside evidence that it could not read or evaluate.
          description: Evidence from {{ $labels.cluster }} was moved to the table set_aside, so counts may be low and an incident may be missing.
          runbook_url: '{{ range query "url:loopwatch_external_url_info:last" }}{{ .Labels.url }}{{ end }}/docs/alerts.md#loopwatchevidencesetaside'

      - alert: LoopwatchProblemsOmitted
        expr: |
          (
            max(loopwatch_series_omitted{metric="loopwatch_problem_objects"}) > 0
            unless on () loopwatch_problem_muted == 1
          )
          or
          (
            max(ALERTS{alertname="LoopwatchProblemsOmitted", alertstate="firing"})
            unless on () loopwatch_database_up == 1
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: More problems are open than loopwatch exports.
          description: Some open problems have no alert of their own. loopwatch's overview lists them all.
          runbook_url: '{{ range query "url:loopwatch_external_url_info:last" }}{{ .Labels.url }}{{ end }}/docs/alerts.md#loopwatchproblemsomitted'
