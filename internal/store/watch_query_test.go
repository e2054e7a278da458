package store

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func (r *rig) watch(t testing.TB, limit int) Watch {
	t.Helper()
	watch, err := r.Watch(r.ctx, limit, limit)
	must(t, err)
	return watch
}

func TestWatchNamesTheWorstOfWhatIsHarmfulNow(t *testing.T) {
	s := storeHolding(t, threeStories+`
		INSERT INTO incidents (id, problem, object, cluster, kind, namespace, name, type, cause,
			severity, current_severity, harm, count, first_seen, last_seen, arrived, body, evidence)
		SELECT id, 2, id, 'east', kind, 'coast', name, 'hot-loop', 'unknown', 3, current, 0, count, 1, 1, now(), '{}', '[]'
		FROM (VALUES
			(11, 'Buoy', 'over', 0, 9000), (12, 'Buoy', 'mild', 1, 9000), (13, NULL, 'grave', 3, 10),
			(14, 'Buoy', 'busy', 2, 500), (15, 'Buoy', 'as-busy', 2, 501)
		) AS more (id, kind, name, current, count);`)
	got, err := s.Watch(t.Context(), 10, 10)
	must(t, err)
	if diff := cmp.Diff([]OpenProblem{{
		ID: 2, Cluster: "east", Operator: "dock-operator", Controller: "dock", Type: model.TypeHotLoop, Cause: model.CauseUnknown,
		Severity: model.SeverityWarning, Objects: 4, Worst: []string{"coast/grave", "Buoy coast/busy", "Buoy coast/as-busy"},
	}}, got.Problems); diff != "" {
		t.Errorf("problems (-want +got):\n%s", diff)
	}
}

func TestWatchAgreesWithTheProblemOnWhetherItAlerts(t *testing.T) {
	t.Parallel()
	r := newRig(t)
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
		if got := r.watch(t, 10).Problems; len(got) != 1 || got[0].Silenced != step.silenced || alerts == step.silenced {
			t.Errorf("%s at %s: got %+v, and Alerts says %t", step.triage.State, step.at, got, alerts)
		}
	}
}

func TestWatchLeavesOutMutedProblemsFirst(t *testing.T) {
	s := storeHolding(t, `
		INSERT INTO problems (id, family, cluster, type, cause, current_severity, triage) VALUES
			(1, 1, 'east', 'stalled', 'unknown', 3, 'resolved'),
			(2, 2, 'east', 'stalled', 'unknown', 2, 'new'),
			(3, 3, 'east', 'stalled', 'unknown', 3, 'regressed');`)
	got, err := s.Watch(t.Context(), 2, 2)
	must(t, err)
	if len(got.Problems) != 2 || got.Problems[0].ID != 3 || got.Problems[1].ID != 2 || got.ProblemsOmitted != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestWatchTellsLagAndArrivals(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.offset.Store(int64(2 * time.Minute))
	r.send(t, "east", loopLog(2*time.Minute).Body())
	r.offset.Store(int64(3 * time.Minute))
	if got := r.watch(t, 10); got.InboxLag != time.Minute || got.DeadlineLag != 0 {
		t.Errorf("with evidence waiting: got %+v", got)
	}

	r.at(t, 3*time.Minute, "east")
	r.offset.Store(int64(49 * time.Hour))
	if got := r.watch(t, 10); got.InboxLag != 0 || got.DeadlineLag < 48*time.Hour || got.DeadlineLag > 49*time.Hour {
		t.Errorf("with a deadline overdue: got %+v", got)
	}

	r.send(t, "west", written(func(pod *logtest.Pod) { pod.Raw(0, "a line about no object") }))
	r.at(t, 49*time.Hour, "west")
	want := Watch{Arrivals: []Arrival{{Cluster: "west", At: logtest.Start.Add(49 * time.Hour)}}, ArrivalsOmitted: 1}
	got := r.watch(t, 1)
	want.Problems = got.Problems[:0]
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("once all is judged (-want +got):\n%s", diff)
	}
}

// BenchmarkScrape reads what a scrape does from 100,000 incidents of 2 KB in 50 problems.
func BenchmarkScrape(b *testing.B) {
	for name, oneIn := range map[string]int{"2000 open": 50, "all open": 1} {
		b.Run(name, func(b *testing.B) {
			r := newRig(b)
			_, err := r.pool.Exec(r.ctx, `
				WITH made AS (
					INSERT INTO problems (id, family, cluster, type, cause, current_severity)
					SELECT n, n, 'east', 'hot-loop', 'unknown', 2 FROM generate_series(0, 49) AS n)
				INSERT INTO incidents (id, problem, object, cluster, name, controller, type, cause,
					severity, current_severity, harm, count, first_seen, last_seen, arrived, body, evidence)
				SELECT n, n / 2000, n, 'east', 'buoy-' || n, 'c' || n / 2000, 'hot-loop', 'unknown',
					2, 2 * (n % $1 = 0)::int, 2, n % 977, 1, 1, now(), to_json(repeat('x', 1800)), '[]'
				FROM generate_series(0, 99999) AS n`, oneIn)
			must(b, err)
			_, err = r.pool.Exec(r.ctx, `ANALYZE`) // No vacuum: open incidents are always being rewritten.
			must(b, err)
			for b.Loop() {
				_, err := r.Totals(r.ctx, 1000)
				must(b, err)
				r.watch(b, 100)
			}
		})
	}
}
