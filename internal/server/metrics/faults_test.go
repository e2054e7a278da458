package metrics

import (
	"context"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

func TestThePartsOfAFaultAreOneSeries(t *testing.T) {
	part := func(id, first model.ID, severity model.Severity, silenced bool, text query.AlertText) query.OpenProblem {
		return query.OpenProblem{
			ID: id, Cluster: "east", Type: "fight", Cause: "competing-writer", Severity: severity, Silenced: silenced, Objects: 2,
			Alert: query.Alert{Problem: first, Operator: "dock", Type: "hot-loop", Cause: "unknown", PodLabels: "a.io/team=sea", Text: text},
		}
	}
	diagnosed := query.AlertText{
		At: 7e9, Summary: "tug undoes it.\x1b", Advice: "Stop\none.", Field: "spec.depth", Writers: []string{"tug", "dock"}, Error: "no berth",
	}
	database := openProblems{databaseFunc(func(context.Context) (query.Totals, error) { return query.Totals{}, nil }), []query.OpenProblem{
		part(1, 1, model.SeverityWarning, false, query.AlertText{At: 1e9, Summary: "It loops."}),
		part(2, 1, model.SeverityWarning, false, diagnosed),
		part(3, 1, model.SeverityCritical, true, query.AlertText{At: 9e9, Summary: "It is muted."}),
		part(4, 4, model.SeverityWarning, true, diagnosed),
	}}
	const labels = `loopwatch_alert_objects{a_io_team="sea",cause="unknown",cluster="east",controller="",operator="dock",operator_namespace="",`
	scrape(t, New(database, "v1", Alerting{PodLabels: []string{"a.io/team"}}, zap.NewNop()),
		labels+`problem="0000000000000001",severity="warning",type="hot-loop"} 4`,
		labels+`problem="0000000000000004",severity="warning",type="hot-loop"} 0`,
		`loopwatch_alert_text_timestamp_seconds{cause="competing-writer",current_problem="0000000000000002",first_step="Stop one.",problem="0000000000000001",`+
			`summary="tug undoes it.\\x1b Field: spec.depth. Written by: tug and dock. Error: no berth.",type="fight"} 7`)
}

func TestPodLabelsThatWouldBreakAScrapeAreRefused(t *testing.T) {
	for keys, want := range map[string]string{
		"team,app.kubernetes.io/part-of": "", "a b": "not the key", "": "not the key", "3d": "begin with a letter",
		"severity": "already have", "a-b,a.b": "already have", "a,b,c,d,e,f,g,h,i": "at most 8",
	} {
		if err := CheckPodLabels(strings.Split(keys, ",")); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", keys, err, want)
		}
	}
}
