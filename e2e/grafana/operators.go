package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// What is read from the database is the same on every replica, so each query takes the
// max across replicas before it adds anything up.
const (
	controllers = `, controller=~"$controller"`

	muted = `on (problem) (loopwatch_problem_muted == 1)`
	// orZero turns an empty result into zero, but only while the database can be read.
	orZero = ` or 0 * max(loopwatch_database_up == 1)`
)

var (
	problemObjects = inClusters("loopwatch_problem_objects{%s" + controllers + "}")
	problems       = `max by (problem, cluster, operator, controller, type, cause, severity) (` + problemObjects + `)`
	passRate       = `max by (cluster, controller) (` + inClusters("rate(loopwatch_reconciles_total{%s"+controllers+"}[$__rate_interval])") + `)`
	conflictRate   = `max by (cluster, controller) (` + inClusters("rate(loopwatch_conflicts_total{%s"+controllers+"}[$__rate_interval])") + `)`
	incidents      = `max by (cluster, controller, type, severity) (` + inClusters("loopwatch_incidents_open{%s"+controllers+"}") + `)`
	silence        = `time() - max by (cluster) (` + inClusters("loopwatch_last_arrival_timestamp_seconds{%s}") + `)`
)

// inClusters fills in an expression's matchers for the chosen clusters. A target label called cluster
// renames loopwatch's own to exported_cluster, so it reads both.
func inClusters(expr string) string {
	return ownCluster(fmt.Sprintf(expr, `exported_cluster=~"$cluster", exported_cluster!=""`)) +
		" or " + fmt.Sprintf(expr, `cluster=~"$cluster", exported_cluster=""`)
}

func ownCluster(expr string) string {
	return `label_replace(` + expr + `, "cluster", "$1", "exported_cluster", "(.+)")`
}

func operators() *dashboard.DashboardBuilder {
	const perController = "{{controller}} in {{cluster}}"
	toProblem := links{page("Open this problem in loopwatch", "/problems/${__data.fields.problem}")}
	toController := links{page("Open this controller in loopwatch", "/?cluster=${__field.labels.cluster:percentencode}&controller=${__field.labels.controller:percentencode}")}

	return board("loopwatch-operators", "loopwatch / Operators", "Which operators are in trouble, and how hard they work.",
		clusters(), choice("controller", "Controller", inClusters("loopwatch_reconciles_total{%s}"))).
		WithRow(dashboard.NewRowBuilder("Now")).
		WithPanel(statPanel("Problems to act on", "Open, above info, and neither muted nor marked resolved.", "none",
			`count(`+problems+` unless `+muted+`)`+orZero).Thresholds(colours(from(0, "green"), from(1, "red")))).
		WithPanel(statPanel("Objects affected", "Summed over those problems: an object with two of them counts twice.", "none",
			`sum(`+problems+` unless `+muted+`)`+orZero)).
		WithPanel(statPanel("Muted problems", "Still going on, but muted or marked resolved.", "none",
			`count(`+problems+` and `+muted+`)`+orZero)).
		WithPanel(statPanel("Longest silence", "The time since the quietest of the chosen clusters sent a line. Calm means little if this is long.", "s",
			`max(`+silence+`)`).Thresholds(colours(from(600, "orange")))).
		WithPanel(list("Open problems", "Each cause above info, muted ones too, with its worst object. Click a row for the advice.", "objects",
			problems+` * on (problem) group_left (object) topk by (problem) (1, loopwatch_problem_worst_object_info{rank="1"})`).
			DataLinks(toProblem)).
		WithRow(dashboard.NewRowBuilder("Over time")).
		WithPanel(graph("Passes", "The ten busiest controllers. One that logs nothing for a clean pass shows too few.", "ops", perController,
			`topk(10, `+passRate+`)`).DataLinks(toController)).
		WithPanel(graph("Conflicts", "Writes rejected for a stale version, for the ten controllers with the most. A few are normal.", "ops", perController,
			`topk(10, `+conflictRate+`)`).DataLinks(toController)).
		WithPanel(graph("Open incidents", "Each is one thing wrong with one object or operator. Those at info never alert.", "none", "{{type}}, {{severity}}",
			`sum by (type, severity) (`+incidents+`) > 0`).Decimals(0)).
		WithPanel(graph("Objects in each problem", "Whether a problem is spreading or clearing.", "none", "{{type}} ({{cause}}): "+perController,
			`topk(10, max by (problem, cluster, controller, type, cause) (`+problemObjects+`))`).Decimals(0).
			DataLinks(links{page("Open this problem in loopwatch", "/problems/${__field.labels.problem}")}))
}

func clusters() *dashboard.QueryVariableBuilder {
	return choice("cluster", "Cluster", ownCluster("loopwatch_last_arrival_timestamp_seconds"))
}
