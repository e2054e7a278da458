package metrics

import (
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

// maxProblems bounds the problems in a scrape, each of which has up to seven series.
const maxProblems = 100

var problemLabels = []string{"problem", "cluster", "operator", "operator_namespace", "controller", "type", "cause", "severity"}

// alertSeries are what deploy/prometheus/rules.yaml alerts on. No label is called namespace,
// job, instance, pod or service, which Prometheus sets to those of loopwatch itself.
type alertSeries struct {
	objects, muted, worst, arrival, collected, lag, setAside, lastSetAside *prometheus.Desc

	faults        faultSeries
	pageAtObjects uint32
}

func newAlertSeries(describe func(name, help string, labels ...string) *prometheus.Desc, alerting Alerting) alertSeries {
	return alertSeries{
		faults:        newFaultSeries(describe, alerting.PodLabels),
		pageAtObjects: alerting.PageAtObjects,
		objects: describe("loopwatch_problem_objects",
			"Objects that an open problem harms now. The same on every replica.", problemLabels...),
		muted: describe("loopwatch_problem_muted",
			"Whether an open problem is muted or marked resolved. The same on every replica.", "problem"),
		worst: describe("loopwatch_problem_worst_object_info",
			"Always 1. The labels name an open problem's worst objects. The same on every replica.", "problem", "rank", "object"),
		arrival: describe("loopwatch_last_arrival_timestamp_seconds",
			"When a cluster's latest log line was taken from the inbox, or its latest record if it has sent no log. The same on every replica.",
			"cluster"),
		collected: describe("loopwatch_collector_last_seen_timestamp_seconds",
			"When a cluster's collector was last heard from. The same on every replica.", "cluster"),
		lag: describe("loopwatch_detection_lag_seconds",
			"How long the oldest work in a queue has waited. The same on every replica.", "queue"),
		setAside: describe("loopwatch_set_aside_rows",
			"Rows of evidence that could not be read or evaluated, and are kept in the table set_aside. The same on every replica.",
			"cluster", "kind"),
		lastSetAside: describe("loopwatch_last_set_aside_timestamp_seconds",
			"When the newest of those rows was set aside. The same on every replica.", "cluster", "kind"),
	}
}

// escalated returns a copy of the problems, with the severity of their alerts.
func (s alertSeries) escalated(problems []query.OpenProblem) []query.OpenProblem {
	problems = slices.Clone(problems)
	for i, p := range problems {
		if s.pageAtObjects > 0 && p.Objects >= int64(s.pageAtObjects) {
			problems[i].Severity = model.SeverityCritical
		}
	}
	return problems
}

func (s alertSeries) collect(out sink, alerts query.AlertData) {
	problems := s.escalated(alerts.Problems)
	for _, p := range problems {
		id, muted := p.ID.String(), 0.0
		if p.Silenced {
			muted = 1
		}
		out.gauge(s.objects, float64(p.Objects),
			id, p.Cluster, p.Operator, p.OperatorNamespace, p.Controller, string(p.Type), string(p.Cause), p.Severity.String())
		out.gauge(s.muted, muted, id)
		for i, object := range p.Worst {
			out.gauge(s.worst, 1, id, strconv.Itoa(i+1), object)
		}
	}
	s.faults.collect(out, problems)
	for _, arrival := range alerts.Arrivals {
		out.gauge(s.arrival, float64(arrival.At.Unix()), arrival.Cluster)
		if arrival.Collected != nil {
			out.gauge(s.collected, float64(arrival.Collected.Unix()), arrival.Cluster)
		}
	}
	for _, kept := range alerts.SetAside {
		out.gauge(s.setAside, float64(kept.Rows), kept.Cluster, kept.Kind)
		out.gauge(s.lastSetAside, float64(kept.Latest.Unix()), kept.Cluster, kept.Kind)
	}
	out.gauge(s.lag, alerts.InboxLag.Seconds(), "inbox")
	out.gauge(s.lag, alerts.DeadlineLag.Seconds(), "deadlines")
}
