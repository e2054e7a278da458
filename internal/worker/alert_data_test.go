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

func TestAlertDataAgreesWithTheProblemOnWhetherItAlerts(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.send(t, "east", loopLog(2*time.Minute).Body())
	id := only(t, r.at(t, 2*time.Minute, "east")).Problem
	mute := model.Triage{State: model.TriageMuted, Reason: "known", Until: logtest.At(3 * time.Minute)}
	for _, step := range []struct {
		triage   model.Triage
		at       time.Duration
		silenced bool
	}{
		{model.Triage{State: model.TriageAcknowledged}, 2 * time.Minute, false},
		{mute, 3*time.Minute - time.Second, true},
		{mute, 3 * time.Minute, false},
		{model.Triage{State: model.TriageResolved}, 3 * time.Minute, true},
	} {
		_, err := r.SetTriage(r.ctx, id, step.triage)
		must(t, err)
		alerts := r.at(t, step.at, "east").Problems[0].Alerts()
		if got := r.alertData(t, 10).Problems; len(got) != 1 || got[0].Silenced != step.silenced || alerts == step.silenced {
			t.Errorf("%s at %s: got %+v, and Alerts says %t", step.triage.State, step.at, got, alerts)
		}
	}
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
	want.Problems = got.Problems[:0]
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("once all is judged (-want +got):\n%s", diff)
	}
}
