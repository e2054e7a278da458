package worker

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func (r *fixture) onlyOpen(t *testing.T) query.OpenProblem {
	t.Helper()
	open := r.alertData(t, 10).Problems
	if len(open) != 1 {
		t.Fatalf("want one open problem, got %+v", open)
	}
	return open[0]
}

func TestADiagnosisChangesAnAlertsTextButNotItsLabelsOrTriage(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.offset.Store(int64(2 * mins))
	r.send(t, "c", loopLog(2*mins).Body())
	r.at(t, 2*mins, "c")
	first := r.onlyOpen(t)
	r.triage(t, first.ID, model.Triage{State: model.TriageAcknowledged})

	log := loopLog(3 * mins)
	r.send(t, "c", log.Body())
	r.at(t, 3*mins, "c")
	logtest.Expect(t, first.Alert, r.onlyOpen(t).Alert) // A higher count is no new text.

	log.Snapshot(quince, model.Snapshot{Live: true, Rewrites: &model.Churn{
		Field: "status.checked", Managers: []string{"pruner"}, Count: 900, First: logtest.At(0), Last: logtest.At(3 * mins),
	}})
	r.send(t, "c", log.Body())
	found := r.at(t, 3*mins+time.Second, "c")
	diagnosed := r.onlyOpen(t)
	if diagnosed.ID == first.ID || diagnosed.Alert.Text.Field != "status.checked" || found.Problems[0].Triage.State != model.TriageAcknowledged {
		t.Errorf("got %+v in %+v", diagnosed, found.Problems)
	}
	diagnosed.Alert.Text = first.Alert.Text
	logtest.Expect(t, first.Alert, diagnosed.Alert)
}

func TestWhichAlertARegroupedIncidentHas(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	put := func(at time.Duration, id model.ID, wording string, severity model.Severity) (problem, alert model.ID) {
		r.offset.Store(int64(at))
		incident := stored(id, rules.TypeErrorLoop, wording)
		incident.CurrentSeverity = severity
		problem = r.save(t, history.Changes{Incidents: []history.Incident{incident}})
		must(t, r.SumUpProblems(r.ctx))
		for _, open := range r.alertData(t, 10).Problems {
			if open.ID == problem {
				alert = open.Alert.Problem
			}
		}
		return problem, alert
	}
	first, _ := put(0, 1, "a", model.SeverityWarning)
	put(0, 2, "a", model.SeverityWarning)
	put(0, 3, "fired", model.SeverityWarning)
	put(9*mins, 4, "pending", model.SeverityWarning)
	for _, step := range []struct {
		what     string
		at       time.Duration
		incident model.ID
		wording  string
		ends     bool
		inherits bool
	}{
		{what: "a new problem", at: 10 * mins, incident: 1, wording: "b", inherits: true},
		{what: "a second move, to an alert that is still pending", at: 10 * mins, incident: 1, wording: "pending", inherits: true},
		{what: "an alert that has fired", at: 10 * mins, incident: 1, wording: "fired"},
		{what: "the rest", at: 10 * mins, incident: 2, wording: "c", inherits: true, ends: true},
		{what: "after a gap", at: 14 * mins, incident: 2, wording: "c", inherits: true, ends: true},
		{what: "an hour later", at: 74 * mins, incident: 2, wording: "c"},
	} {
		want, got := put(step.at, step.incident, step.wording, model.SeverityWarning)
		if step.inherits {
			want = first
		}
		if got != want {
			t.Errorf("%s: got the alert %s, want %s", step.what, got, want)
		}
		if step.ends {
			put(step.at, step.incident, step.wording, model.SeverityNone)
		}
	}
}

func TestADiagnosisThatKeepsChangingMakesFewTexts(t *testing.T) {
	t.Parallel()
	r, texts := newFixture(t), map[int64]bool{}
	for i := range 30 {
		r.offset.Store(int64(time.Duration(i) * mins))
		incident := stored(1, rules.TypeHotLoop, "")
		incident.Body = fmt.Appendf(nil, `{"field":"status.f%d"}`, i)
		r.save(t, history.Changes{Incidents: []history.Incident{incident}})
		must(t, r.SumUpProblems(r.ctx))
		texts[r.onlyOpen(t).Alert.Text.At] = true
	}
	logtest.Expect(t, 10, len(texts))
}

func TestAnAlertKeepsThePickedLabelsOfItsOperatorsLatestPod(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.replica = r.newReplica(t, store.Options{PodLabels: []string{"team"}})
	send := func(until time.Duration, team string) {
		labelled := `"labels":{"team":"` + team + `","other":"x"},"pod_name"`
		r.send(t, "c", bytes.ReplaceAll(loopLog(until).Body(), []byte(`"pod_name"`), []byte(labelled)))
	}
	r.offset.Store(int64(2 * mins))
	send(2*mins, "fruit")
	send(mins, "older")
	r.at(t, 2*mins, "c")
	logtest.Expect(t, "team=fruit", r.onlyOpen(t).Alert.PodLabels)
	send(3*mins, "nuts")
	r.at(t, 3*mins, "c")
	logtest.Expect(t, "team=fruit", r.onlyOpen(t).Alert.PodLabels)
}
