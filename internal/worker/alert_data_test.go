package worker

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func (r *fixture) alertData(t testing.TB, limit int) query.AlertData {
	t.Helper()
	alertData, err := r.AlertData(r.ctx, limit, limit)
	must(t, err)
	return alertData
}

func TestAlertDataTellsLagAndArrivals(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.offset.Store(int64(2 * time.Minute))
	r.send(t, "east", loopLog(2*time.Minute).Body())
	r.offset.Store(int64(3 * time.Minute))
	if got := r.alertData(t, 10); got.InboxLag != time.Minute || got.DeadlineLag != 0 {
		t.Errorf("with evidence waiting: got %+v", got)
	}

	r.at(t, 3*time.Minute, "east")
	r.offset.Store(int64(49 * time.Hour))
	if got := r.alertData(t, 10); got.InboxLag != 0 || got.DeadlineLag < 48*time.Hour || got.DeadlineLag > 49*time.Hour {
		t.Errorf("with a deadline overdue: got %+v", got)
	}

	r.send(t, "west", written(func(pod *logtest.Pod) { pod.Raw(0, "a line about no object") }))
	r.at(t, 49*time.Hour, "west")
	want := query.AlertData{Arrivals: []query.Arrival{{Cluster: "west", At: logtest.Start.Add(49 * time.Hour)}}, ArrivalsOmitted: 1}
	got := r.alertData(t, 1)
	want.Problems, want.SetAside = got.Problems[:0], got.SetAside[:0]
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("once all is evaluated (-want +got):\n%s", diff)
	}
}

// alerts reports whether the only problem alerts. It fails unless the metrics, the overview's
// count and the overview's list agree on that.
func (r *fixture) alerts(t *testing.T) bool {
	t.Helper()
	open := r.alertData(t, 10).Problems
	overview, err := r.Overview(r.ctx)
	must(t, err)
	listed, err := r.ProblemsByAlertState(r.ctx, query.Alerting, query.Query{})
	must(t, err)
	alerts := len(open) == 1 && !open[0].Silenced
	if alerts != (overview.Warning+overview.Critical == 1) || alerts != (len(listed.Items) == 1) {
		t.Errorf("the metrics have %+v, the overview %+v and its list %+v", open, overview, listed.Items)
	}
	return alerts
}

func TestAllViewsAgreeOnWhetherAProblemAlerts(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.send(t, "east", loopLog(2*time.Minute).Body())
	id := only(t, r.at(t, 2*time.Minute, "east")).Problem
	mute := model.Triage{State: model.TriageMuted, Reason: "known", Until: logtest.At(3 * time.Minute)}
	for _, step := range []struct {
		triage model.Triage
		at     time.Duration
		shown  model.TriageState
		alerts bool
	}{
		{model.Triage{State: model.TriageAcknowledged}, 2 * time.Minute, model.TriageAcknowledged, true},
		{mute, 3*time.Minute - time.Second, model.TriageMuted, false},
		{mute, 3 * time.Minute, model.TriageAcknowledged, true},
		{model.Triage{State: model.TriageResolved}, 3 * time.Minute, model.TriageResolved, false},
		{model.Triage{State: model.TriageNew}, time.Hour, model.TriageNew, false},
	} {
		r.triage(t, id, step.triage)
		shown := r.at(t, step.at, "east").Problems[0].Triage.State
		if alerts := r.alerts(t); alerts != step.alerts || shown != step.shown {
			t.Errorf("%s at %s: shown as %s, alerts %t", step.triage.State, step.at, shown, alerts)
		}
	}
}

func TestLagIsThatOfTheOldestEvidenceWhateverItsID(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	for _, arrival := range []time.Duration{9 * time.Minute, time.Minute} {
		r.offset.Store(int64(arrival))
		r.send(t, "east", written(func(pod *logtest.Pod) { pod.Succeed(arrival, quince) }))
	}
	r.offset.Store(int64(10 * time.Minute))
	logtest.Expect(t, 9*time.Minute, r.alertData(t, 10).InboxLag)
	overview, err := r.Overview(r.ctx)
	must(t, err)
	logtest.Expect(t, time.Minute, overview.WaitingSince.Sub(logtest.Start))
}
