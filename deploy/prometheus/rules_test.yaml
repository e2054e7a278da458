# Run with: promtool test rules rules_test.yaml
#
# A value stands for a minute. "1x5" is six ones, "_x5" is five gaps, and "stale" is how
# Prometheus marks a series that a scrape no longer holds.
rule_files: [rules.yaml]
evaluation_interval: 1m

tests:
  - name: one alert from two replicas, which lasts as they, the counts and the diagnosis change
    interval: 1m
    input_series:
      - {series: 'loopwatch_database_up{instance="a"}', values: 1x5 stale}
      - {series: 'loopwatch_database_up{instance="b"}', values: 1x30}
      - {series: 'loopwatch_external_url_info{instance="a", url="https://watch.test"}', values: 1x5 stale}
      - {series: 'loopwatch_external_url_info{instance="b", url="https://watch.test"}', values: 1x30}
      - series: loopwatch_alert_objects{instance="a", namespace="monitoring", problem="p1", cluster="east", operator="kilns", operator_namespace="pottery", controller="kiln", type="hot-loop", cause="unknown", severity="warning", team="clay"}
        values: 2000x5 stale
      - series: loopwatch_alert_objects{instance="b", namespace="monitoring", problem="p1", cluster="east", operator="kilns", operator_namespace="pottery", controller="kiln", type="hot-loop", cause="unknown", severity="warning", team="clay"}
        values: 2000x5 1x4 stale
      - series: loopwatch_alert_text_timestamp_seconds{instance="a", problem="p1", current_problem="p1", type="hot-loop", cause="unknown", summary="raku loops.", first_step="Watch it."}
        values: 60x5 stale
      - series: loopwatch_alert_text_timestamp_seconds{instance="b", problem="p1", current_problem="p2", type="fight", cause="competing-writer", summary="Two write spec.cone.", first_step="Stop one."}
        values: _x6 360x4 stale
      - {series: 'loopwatch_problem_objects{problem="p2", severity="warning"}', values: _x6 1x4 stale}
      - {series: 'loopwatch_problem_worst_object_info{instance="a", problem="p1", rank="1", object="Kiln studio/raku"}', values: 1x5 stale}
      - {series: 'loopwatch_problem_worst_object_info{instance="b", problem="p1", rank="1", object="Kiln studio/raku"}', values: 1x5 stale}
      - {series: 'loopwatch_problem_worst_object_info{instance="b", problem="p1", rank="2", object="Kiln studio/bisque"}', values: 1x5 stale}
      - {series: 'loopwatch_problem_worst_object_info{instance="b", problem="p2", rank="1", object="Kiln studio/glaze"}', values: _x6 1x4 stale}
    alert_rule_test:
      - {eval_time: 1m, alertname: LoopwatchProblem}
      - eval_time: 5m
        alertname: LoopwatchProblem
        exp_alerts:
          - exp_labels: &kilns {problem: p1, cluster: east, namespace: pottery, team: clay, operator: kilns, operator_namespace: pottery, controller: kiln, type: hot-loop, cause: unknown, severity: warning}
            exp_annotations:
              summary: raku loops.
              description: |-
                raku loops. (As of 1970-01-01 00:01 UTC.)
                First step: Watch it.
                kilns (controller kiln) in east: hot-loop on 2000 objects. Worst: Kiln studio/raku, Kiln studio/bisque.
                https://watch.test/problems/p1
              dashboard_url: https://watch.test/problems/p1
              runbook_url: https://watch.test/docs/incidents/hot-loop.md
      - eval_time: 13m
        alertname: LoopwatchProblem
        exp_alerts:
          - exp_labels: *kilns
            exp_annotations:
              summary: Two write spec.cone.
              description: |-
                Two write spec.cone. (As of 1970-01-01 00:06 UTC.)
                First step: Stop one.
                kilns (controller kiln) in east: fight (competing-writer) on 1 object. Worst: Kiln studio/glaze.
                https://watch.test/problems/p2
              dashboard_url: https://watch.test/problems/p2
              runbook_url: https://watch.test/docs/incidents/fight.md
      - {eval_time: 16m, alertname: LoopwatchProblem}

  - name: the text survives an outage, and the cluster a target label of that name
    interval: 1m
    input_series:
      - {series: loopwatch_database_up, values: 1x5 stale}
      - {series: 'loopwatch_external_url_info{url="https://watch.test"}', values: 1x5 stale}
      - series: loopwatch_alert_objects{problem="p2", cluster="hub", exported_cluster="west", operator="unknown", controller="unknown", type="operator-fault", cause="crash", severity="critical"}
        values: 4x5 stale
      - series: loopwatch_alert_text_timestamp_seconds{problem="p2", current_problem="p2", type="operator-fault", cause="crash", summary="It crashed."}
        values: 60x5 stale
      - {series: 'loopwatch_problem_worst_object_info{problem="p2", rank="1", object="pottery/kilns"}', values: 1x5 stale}
    alert_rule_test:
      - eval_time: 30m
        alertname: LoopwatchProblem
        exp_alerts:
          - exp_labels: {problem: p2, cluster: west, operator: unknown, controller: unknown, type: operator-fault, cause: crash, severity: critical}
            exp_annotations:
              summary: It crashed.
              description: |-
                It crashed. (As of 1970-01-01 00:01 UTC.)
                An operator in west: operator-fault (crash). Affected: pottery/kilns.
                https://watch.test/problems/p2
              dashboard_url: https://watch.test/problems/p2
              runbook_url: https://watch.test/docs/incidents/operator-fault.md

  - name: a server that is older than the rules still alerts
    interval: 1m
    input_series:
      - series: loopwatch_problem_objects{problem="p1", cluster="east", operator="kilns", controller="unknown", type="stalled", cause="unknown", severity="warning"}
        values: 2x5
      - {series: 'loopwatch_problem_objects{problem="known", severity="critical"}', values: 5x5}
      - {series: 'loopwatch_problem_muted{problem="known"}', values: 1x5}
    alert_rule_test:
      - eval_time: 5m
        alertname: LoopwatchProblem
        exp_alerts:
          - exp_labels: {problem: p1, cluster: east, operator: kilns, controller: unknown, type: stalled, cause: unknown, severity: warning}
            exp_annotations:
              summary: kilns has a problem of type stalled.
              description: |-
                kilns in east: stalled on 2 objects.
                /problems/p1
              dashboard_url: /problems/p1
              runbook_url: /docs/incidents/stalled.md

  # These count the minutes in which an alert fired, so that one flap shows.
  - name: no flap in a restart, a database outage, or a shipper's catch-up after either
    interval: 1m
    input_series:
      - {series: loopwatch_database_up, values: 1x5 stale _ 1x5 0x9 1x16}
      - {series: 'loopwatch_alert_objects{problem="p1", severity="warning"}', values: 3x5 stale _ 3x5 stale _x12 3x13}
    promql_expr_test:
      - expr: &minutes sum by (alertname, problem, severity) (count_over_time(ALERTS{alertname="LoopwatchProblem", alertstate="firing"}[1h]))
        eval_time: 40m
        exp_samples: [{labels: '{alertname="LoopwatchProblem", problem="p1", severity="warning"}', value: 39}]

  - name: a mute ends the alert at once, an outage does not undo it, and its end brings the alert back
    interval: 1m
    input_series:
      - {series: loopwatch_database_up, values: 1x6 0x2 1x10}
      - {series: 'loopwatch_alert_objects{problem="p1", severity="warning"}', values: 3x4 0x1 stale _x2 0x4 3x5}
    promql_expr_test:
      - {expr: *minutes, eval_time: 16m, exp_samples: [{labels: '{alertname="LoopwatchProblem", problem="p1", severity="warning"}', value: 3}]}
      - {expr: *minutes, eval_time: 17m, exp_samples: [{labels: '{alertname="LoopwatchProblem", problem="p1", severity="warning"}', value: 4}]}

  - name: neither alert ends as the severity goes up and down, and both end with the fault
    interval: 1m
    input_series:
      - {series: loopwatch_database_up, values: 1x50}
      - {series: 'loopwatch_alert_objects{problem="p1", severity="warning"}', values: 3x9 stale _x10 3x9 stale}
      - {series: 'loopwatch_alert_objects{problem="eases", severity="critical"}', values: 3x9 stale}
      - {series: 'loopwatch_alert_objects{problem="eases", severity="warning"}', values: _x10 3x20 stale}
      - {series: 'loopwatch_alert_objects{problem="p1", severity="critical"}', values: _x10 3x10 stale}
    promql_expr_test:
      - expr: *minutes
        eval_time: 50m
        exp_samples:
          - {labels: '{alertname="LoopwatchProblem", problem="p1", severity="warning"}', value: 34} # minutes 2 to 35
          - {labels: '{alertname="LoopwatchProblem", problem="p1", severity="critical"}', value: 24} # 12 to 35
          - {labels: '{alertname="LoopwatchProblem", problem="eases", severity="critical"}', value: 34}

  - name: nothing fires on an ordinary bad day
    interval: 1m
    input_series:
      # One replica restarts, the other is gone for good, and the database is away for three minutes.
      - {series: 'loopwatch_build_info{instance="a"}', values: 1x9 stale _ 1x48}
      - {series: 'loopwatch_build_info{instance="b"}', values: 1x5 stale}
      - {series: 'loopwatch_database_up{instance="a"}', values: 1x9 stale _ 1x7 0x2 1x37}
      - {series: 'loopwatch_database_up{instance="b"}', values: 0x5 stale}
      - {series: 'loopwatch_http_requests_total{handler="logs", code="503"}', values: 0x19 50+50x2 150x37}
      # Shippers then catch up, which shows an old problem for a moment.
      - {series: 'loopwatch_http_requests_total{handler="logs", code="429"}', values: 0x22 9+9x4 45x32}
      - {series: 'loopwatch_detection_lag_seconds{queue="inbox"}', values: 0x22 200x6 0x30}
      - {series: 'loopwatch_alert_objects{problem="replayed", severity="critical"}', values: _x24 5x1 stale}
      - {series: 'loopwatch_alert_objects{problem="cut-short", severity="warning"}', values: _x19 1 stale}
      - {series: 'loopwatch_last_arrival_timestamp_seconds{cluster="east"}', values: 0+60x19 1140x11 1920+60x28}
      # A muted problem, harmless conflicts, a stray request, and refusals that are not of logs.
      - {series: 'loopwatch_alert_objects{problem="known", severity="critical"}', values: 0x60}
      - {series: 'loopwatch_problem_muted{problem="known"}', values: 1x60}
      - {series: 'loopwatch_series_omitted{metric="loopwatch_problem_objects"}', values: 2x60} # They come after it, so are muted too.
      - {series: 'loopwatch_incidents_open{type="conflict", severity="info"}', values: 300x60}
      - {series: 'loopwatch_http_requests_total{handler="logs", code="401"}', values: 0x29 1x30}
      - {series: 'loopwatch_http_requests_total{handler="api", code="400"}', values: 0+5x60}
      - {series: 'loopwatch_http_requests_total{handler="pages", code="401"}', values: 0+5x60}
      # A cluster that was removed long ago.
      - {series: 'loopwatch_last_arrival_timestamp_seconds{cluster="gone"}', values: -700000+0x60}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[2h])', eval_time: 60m}

  - name: loopwatch is down
    interval: 1m
    input_series:
      - {series: loopwatch_build_info, values: 1x4 stale}
    alert_rule_test:
      - {eval_time: 9m, alertname: LoopwatchDown}
      - eval_time: 10m
        alertname: LoopwatchDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Prometheus can scrape no loopwatch replica.
              description: No replica has answered for 5 minutes, so new problems in operators go unseen. Read the error on Prometheus's targets page, then check loopwatch's pods and their logs.
              runbook_url: /docs/alerts.md#loopwatchdown

  - name: each health alert fires once for two replicas, and lasts through a database outage
    interval: 1m
    input_series:
      - {series: loopwatch_build_info, values: 1x40}
      - {series: 'loopwatch_database_up{instance="a"}', values: 1x20 0x9 1x9}
      - {series: 'loopwatch_database_up{instance="b"}', values: 1x20 0x9 1x9}
      - {series: 'loopwatch_last_arrival_timestamp_seconds{instance="a", cluster="east"}', values: 0x20 stale _x9 1860+60x9}
      - {series: 'loopwatch_last_arrival_timestamp_seconds{instance="b", cluster="hub", exported_cluster="east"}', values: 0x20 stale}
      - {series: 'loopwatch_detection_lag_seconds{instance="a", queue="deadlines"}', values: 90x20 stale _x9 0x9}
      - {series: 'loopwatch_detection_lag_seconds{instance="b", queue="inbox"}', values: 90x20 stale}
      - {series: 'loopwatch_series_omitted{metric="loopwatch_problem_objects"}', values: 7x20 stale _x9 0x9}
      - {series: 'loopwatch_http_requests_total{instance="a", handler="logs", code="503"}', values: 0+9x30 270x9}
      - {series: 'loopwatch_http_requests_total{instance="b", handler="otlp", code="503"}', values: 0+9x30 270x9}
      - {series: 'loopwatch_http_requests_total{handler="otlp", code="413"}', values: 0x19 1x20}
      - {series: 'loopwatch_http_requests_total{handler="logs", code="403"}', values: 0+1x30 30x9}
    promql_expr_test:
      - expr: ALERTS
        eval_time: 30m
        exp_samples:
          - {value: 1, labels: 'ALERTS{alertstate="firing", alertname="LoopwatchDatabaseDown", severity="critical"}'}
          - {value: 1, labels: 'ALERTS{alertstate="firing", alertname="LoopwatchLogsStopped", severity="warning", cluster="east"}'}
          - {value: 1, labels: 'ALERTS{alertstate="firing", alertname="LoopwatchDetectionLagging", severity="warning"}'}
          - {value: 1, labels: 'ALERTS{alertstate="firing", alertname="LoopwatchProblemsOmitted", severity="warning"}'}
          - {value: 1, labels: 'ALERTS{alertstate="firing", alertname="LoopwatchWritesRefused", severity="warning", code="503"}'}
          - {value: 1, labels: 'ALERTS{alertstate="firing", alertname="LoopwatchWritesInvalid", severity="warning", code="413"}'}
          - {value: 1, labels: 'ALERTS{alertstate="firing", alertname="LoopwatchTokensRefused", severity="warning", code="403"}'}
      - {expr: ALERTS, eval_time: 40m}

  - name: a collector that stops alerts once, through an outage and until it is back
    interval: 1m
    input_series:
      - {series: loopwatch_database_up, values: 1x30 0x9 1x20}
      - {series: 'loopwatch_last_arrival_timestamp_seconds{cluster="east"}', values: 0+60x30 stale _x9 2460+60x20}
      - {series: 'loopwatch_collector_last_seen_timestamp_seconds{instance="a", cluster="east"}', values: 0+60x10 600x19 stale _x9 2460+60x20}
      - {series: 'loopwatch_collector_last_seen_timestamp_seconds{instance="b", cluster="hub", exported_cluster="east"}', values: 0+60x10 600x19 stale}
      - {series: 'loopwatch_collector_last_seen_timestamp_seconds{instance="a", cluster="west"}', values: 0+60x30 stale _x9 2460+60x20}
      - {series: 'loopwatch_collector_last_seen_timestamp_seconds{instance="a", cluster="gone"}', values: -700000+0x60}
    alert_rule_test:
      - {eval_time: 25m, alertname: LoopwatchCollectorStopped}
      - eval_time: 26m
        alertname: LoopwatchCollectorStopped
        exp_alerts: &collector
          - exp_labels: {severity: warning, cluster: east}
            exp_annotations:
              summary: A cluster's collector has stopped reporting to loopwatch.
              description: The collector in east has been silent for 15 minutes or more, so faults that are not logged go unseen.
              runbook_url: /docs/alerts.md#loopwatchcollectorstopped
      - {eval_time: 30m, alertname: LoopwatchLogsStopped}
      - {eval_time: 39m, alertname: LoopwatchCollectorStopped, exp_alerts: *collector} # The database is away.
      - {eval_time: 42m, alertname: LoopwatchCollectorStopped}

  - name: a stuck inbox is not blamed on the cluster
    interval: 1m
    input_series:
      - {series: loopwatch_database_up, values: 1x30}
      - {series: 'loopwatch_last_arrival_timestamp_seconds{cluster="east"}', values: 0x30}
      - {series: 'loopwatch_collector_last_seen_timestamp_seconds{cluster="east"}', values: 0x30}
      - {series: 'loopwatch_detection_lag_seconds{queue="inbox"}', values: 0+60x30}
    alert_rule_test:
      - {eval_time: 30m, alertname: LoopwatchLogsStopped}
      - {eval_time: 30m, alertname: LoopwatchCollectorStopped}

  - name: only a full cluster alerts, once, through an outage and until it has room
    interval: 1m
    input_series:
      - {series: loopwatch_database_up, values: 1x10 0x29 1x30}
      - {series: loopwatch_cluster_objects_limit, values: 500x10 stale _x29 900x30}
      - {series: 'loopwatch_cluster_objects{instance="a", cluster="east"}', values: 500x10 stale _x29 500x30}
      - {series: 'loopwatch_cluster_objects{instance="b", cluster="hub", exported_cluster="east"}', values: 500x10 stale}
      - {series: 'loopwatch_cluster_objects{instance="a", cluster="west"}', values: 499x10 stale}
    alert_rule_test:
      - {eval_time: 4m, alertname: LoopwatchObjectLimitReached}
      - eval_time: 39m
        alertname: LoopwatchObjectLimitReached
        exp_alerts:
          - exp_labels: {severity: warning, cluster: east}
            exp_annotations:
              summary: A cluster has as many objects as loopwatch allows.
              description: Lines about new objects in east are dropped, so their problems go unseen.
              runbook_url: /docs/alerts.md#loopwatchobjectlimitreached
      - {eval_time: 60m, alertname: LoopwatchObjectLimitReached}

  - name: the first row that is set aside alerts once, for three hours, and a later row alerts again
    interval: 1m
    input_series:
      - {series: loopwatch_database_up, values: 1x20 0x9 1x300}
      - {series: 'loopwatch_last_set_aside_timestamp_seconds{instance="a", cluster="east", kind="batch"}', values: _x10 600x10 stale _x9 600x300}
      - {series: 'loopwatch_last_set_aside_timestamp_seconds{instance="b", cluster="hub", exported_cluster="east", kind="batch"}', values: _x10 600x10 stale}
      - {series: 'loopwatch_last_set_aside_timestamp_seconds{instance="a", cluster="east", kind="ledger"}', values: _x300 18000x30}
    alert_rule_test:
      - {eval_time: 9m, alertname: LoopwatchEvidenceSetAside}
      - eval_time: 10m
        alertname: LoopwatchEvidenceSetAside
        exp_alerts: &aside
          - exp_labels: {severity: warning, cluster: east}
            exp_annotations:
              summary: loopwatch has set aside evidence that it could not read or evaluate.
              description: Evidence from east was moved to the table set_aside, so counts may be low and an incident may be missing.
              runbook_url: /docs/alerts.md#loopwatchevidencesetaside
      - {eval_time: 30m, alertname: LoopwatchEvidenceSetAside, exp_alerts: *aside} # The database is away.
      - {eval_time: 189m, alertname: LoopwatchEvidenceSetAside, exp_alerts: *aside}
      - {eval_time: 190m, alertname: LoopwatchEvidenceSetAside}
      - {eval_time: 299m, alertname: LoopwatchEvidenceSetAside}
      - {eval_time: 300m, alertname: LoopwatchEvidenceSetAside, exp_alerts: *aside}

  - name: old rows do not alert a new Prometheus, and deleting new ones ends the alert
    interval: 1m
    input_series:
      - {series: loopwatch_database_up, values: 1x20}
      - {series: 'loopwatch_last_set_aside_timestamp_seconds{cluster="east", kind="batch"}', values: -86400+0x20}
      - {series: 'loopwatch_last_set_aside_timestamp_seconds{cluster="west", kind="batch"}', values: 0x4 stale}
    promql_expr_test:
      - expr: sum by (cluster) (count_over_time(ALERTS{alertname="LoopwatchEvidenceSetAside"}[1h]))
        eval_time: 20m
        exp_samples: [{labels: '{cluster="west"}', value: 5}]
