package main

import "github.com/grafana/grafana-foundation-sdk/go/dashboard"

const (
	lag = `max by (queue) (loopwatch_detection_lag_seconds)`
	// onlyLoopwatch keeps the Go runtime's series, which every Go program has, to loopwatch's replicas.
	onlyLoopwatch = ` and on (job, instance) loopwatch_build_info`
)

func health() *dashboard.DashboardBuilder {
	return board("loopwatch-health", "loopwatch / Health", "Whether loopwatch is taking in logs and keeping up with them.", clusters()).
		WithRow(dashboard.NewRowBuilder("Now")).
		WithPanel(statPanel("Replicas that reach Postgres", "With none, logs are refused and shippers hold them.", "none",
			`sum(loopwatch_database_up)`).Span(5).Thresholds(colours(from(0, "red"), from(1, "green")))).
		WithPanel(statPanel("Detection lag", "How long the oldest work has waited.", "s",
			`max(loopwatch_detection_lag_seconds)`).Span(4).Thresholds(colours(from(60, "orange"), from(300, "red")))).
		WithPanel(statPanel("Requests with logs refused", "Over the chosen time range. A shipper retries a 503, and may drop what gets a 4xx.", "none",
			`sum(increase(loopwatch_http_requests_total{handler=~"logs|otlp", code!="200"}[$__range]))`).
			Span(5).Decimals(0).Thresholds(colours(from(1, "orange")))).
		WithPanel(statPanel("Series left out", "Above zero, a cap was reached, and the operators dashboard is not complete.", "none",
			`sum(max by (metric) (loopwatch_series_omitted))`).Span(5).Thresholds(colours(from(1, "orange")))).
		WithPanel(statPanel("Rows set aside", "Evidence in any cluster that could not be read or evaluated. It is kept in the table set_aside.", "none",
			`max(sum by (job, instance) (loopwatch_set_aside_rows)) or 0 * max(loopwatch_database_up == 1)`).
			Span(5).Thresholds(colours(from(1, "orange")))).
		WithRow(dashboard.NewRowBuilder("Logs")).
		WithPanel(graph("Records", "Ignored records tell of no object. Malformed and oversized ones are skipped.", "cps", "{{outcome}}",
			`sum by (outcome) (rate(loopwatch_records_total[$__rate_interval]))`)).
		WithPanel(graph("Time since the last line", "A rising line is a cluster that has stopped sending.", "s", "{{cluster}}",
			silence).DataLinks(links{page("Open the sources in loopwatch", "/sources")})).
		WithPanel(graph("Requests with logs", "By status. Only a 200 was stored.", "reqps", "{{code}}",
			`sum by (code) (rate(loopwatch_http_requests_total{handler=~"logs|otlp"}[$__rate_interval])) > 0`)).
		WithPanel(graph("Detection lag by queue", "The inbox holds lines; deadlines are verdicts that change with time alone.", "s", "{{queue}}", lag)).
		WithPanel(graph("Time since the collector's heartbeat", "A collector reports twice a minute. A cluster with none has no line.", "s", "{{cluster}}",
			`time() - max by (cluster) (`+inClusters("loopwatch_collector_last_seen_timestamp_seconds{%s}")+`)`).
			Span(24).DataLinks(links{page("Open the sources in loopwatch", "/sources")})).
		WithRow(dashboard.NewRowBuilder("Replicas")).
		WithPanel(graph("Time to answer, 99th percentile", "For logs, this includes the commit to Postgres.", "s", "{{handler}}",
			`histogram_quantile(0.99, sum by (handler, le) (rate(loopwatch_http_request_duration_seconds_bucket[$__rate_interval])))`).Span(8)).
		WithPanel(graph("CPU", "Cores in use, without Postgres.", "none", "{{instance}}",
			`rate(process_cpu_seconds_total[$__rate_interval])`+onlyLoopwatch).Span(8)).
		WithPanel(graph("Memory", "Resident, without Postgres.", "bytes", "{{instance}}",
			`process_resident_memory_bytes`+onlyLoopwatch).Span(8))
}
