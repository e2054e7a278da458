package worker

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// stored is an open incident on an object of its own, as a release with some wording would find it.
func stored(id model.ID, incidentType model.IncidentType, wording string) history.Incident {
	return history.Incident{Body: []byte(`{}`), Lines: []byte(`[]`), Arrived: logtest.At(0), Finding: rules.Finding{Wording: wording, Incident: model.Incident{
		ID: id, ObjectID: id, Object: model.Object{Cluster: "c"}, Type: incidentType, Count: 1,
		Severity: model.SeverityWarning, CurrentSeverity: model.SeverityWarning, FirstSeen: logtest.At(0), LastSeen: logtest.At(0),
	}}}
}

// save commits one shard's changes. As within a sweep, it does not sum the problems up.
func (r *fixture) save(t *testing.T, changes history.Changes) model.ID {
	t.Helper()
	must(t, r.InShards(r.ctx, store.Claim{Shards: []int16{0}}, func(tx *store.ShardTx) error { return tx.SaveTotals(r.ctx, &changes, nil) }))
	return changes.Incidents[0].Problem
}

func TestMergedProblemsKeepTheTriageThatSilencesLeast(t *testing.T) {
	t.Parallel()
	mute := func(until time.Duration) model.Triage {
		return model.Triage{State: model.TriageMuted, Reason: "known", Until: logtest.At(until)}
	}
	untouched, acknowledged, resolved := model.Triage{}, model.Triage{State: model.TriageAcknowledged}, model.Triage{State: model.TriageResolved}
	r, next := newFixture(t), model.ID(0)
	for name, test := range map[string]struct {
		parts []model.Triage
		// lastEnded makes the last part's incident one that is over.
		lastEnded bool
		want      model.Triage
	}{
		"all muted":            {parts: []model.Triage{mute(3 * day), mute(day), mute(2 * day)}, want: mute(day)},
		"one not muted":        {parts: []model.Triage{mute(day), mute(day), untouched}, want: model.Triage{State: model.TriageNew}},
		"one mute has run out": {parts: []model.Triage{mute(day), mute(2 * mins)}, want: model.Triage{State: model.TriageAcknowledged, Until: logtest.At(2 * mins)}},
		"one acknowledged":     {parts: []model.Triage{mute(day), acknowledged}, want: acknowledged},
		"one resolved":         {parts: []model.Triage{mute(day), resolved}, want: resolved},
		"resolved and not":     {parts: []model.Triage{resolved, untouched}, want: model.Triage{State: model.TriageNew}},
		"the unmuted is over":  {parts: []model.Triage{mute(day), untouched}, lastEnded: true, want: mute(day)},
		"the muted is over":    {parts: []model.Triage{untouched, mute(day)}, lastEnded: true, want: model.Triage{State: model.TriageNew}},
	} {
		for _, way := range []string{"in order", "reversed", "together", "as another type"} {
			var old []model.ID
			var steps []history.Changes
			r.offset.Store(int64(mins))
			for i, triage := range test.parts {
				next += 2
				was, is := stored(next, rules.TypeErrorLoop, fmt.Sprint(name, way, i)), stored(next, rules.TypeErrorLoop, name+way)
				var withdrawn []history.Withdrawal
				if way == "as another type" {
					is, withdrawn = stored(next+1, rules.TypeStalled, name+way), []history.Withdrawal{{ID: next, Target: next + 1}}
				}
				if test.lastEnded && i == len(test.parts)-1 {
					was.CurrentSeverity, is.CurrentSeverity = model.SeverityNone, model.SeverityNone
				}
				old = append(old, r.save(t, history.Changes{Incidents: []history.Incident{was}}))
				if must(t, r.SumUpProblems(r.ctx)); triage != untouched {
					r.triage(t, old[i], triage)
				}
				if way == "together" && i > 0 {
					steps[0].Incidents = append(steps[0].Incidents, is)
				} else {
					steps = append(steps, history.Changes{Incidents: []history.Incident{is}, Withdrawn: withdrawn})
				}
			}
			if r.offset.Store(int64(time.Hour)); way == "reversed" {
				slices.Reverse(steps)
			}
			var merged model.ID
			for _, step := range steps {
				merged = r.save(t, step)
			}
			must(t, r.SumUpProblems(r.ctx))
			for _, id := range old {
				got, err := r.Problem(r.ctx, id)
				if err != nil || got.ID != merged || got.Triage.State != test.want.State || got.Triage.Until != test.want.Until {
					t.Errorf("%s, %s: an old link leads to %s with %+v, %v; want %s", name, way, got.ID, got.Triage, err, merged)
				}
			}
		}
	}
}

func TestAProblemsOwnTriageStandsAndItsOldLinksOutliveRetention(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	one := func(id model.ID, wording string) model.ID {
		problem := r.save(t, history.Changes{Incidents: []history.Incident{stored(id, rules.TypeErrorLoop, wording)}})
		must(t, r.SumUpProblems(r.ctx))
		return problem
	}
	old, merged := one(1, "old"), one(2, "merged")
	r.triage(t, merged, model.Triage{State: model.TriageMuted, Reason: "known", Until: logtest.At(100 * day)})
	r.offset.Store(int64(60 * day))
	one(1, "merged")
	_, err := r.DeleteExpired(r.ctx, 30*day, 100)
	must(t, err)
	if got, err := r.Problem(r.ctx, old); err != nil || got.ID != merged || got.Triage.State != model.TriageMuted {
		t.Errorf("the old link leads to %+v, %v", got.Problem, err)
	}
}

func TestAMuteFollowsAnErrorLoopIntoAStuckDeletion(t *testing.T) {
	t.Parallel()
	const now = 12 * mins
	r, log := newFixture(t), &logtest.Log{}
	pod := log.Pod("pruner", 0)
	logtest.Every(20*time.Second, 0, now, func(at time.Duration) { pod.Fail(at, quince, "the stump will not come out") })
	r.offset.Store(int64(now))
	r.send(t, "c", log.Body())
	loop := only(t, r.at(t, now, "c"))
	r.triage(t, loop.Problem, model.Triage{State: model.TriageMuted, Reason: "known", Until: logtest.At(day)})

	log.Snapshot(quince, model.Snapshot{Deleting: true, DeletionTime: logtest.At(0), Finalizers: []string{"orchard.test/stump"}})
	r.send(t, "c", log.Body())
	stuck := only(t, r.at(t, now+mins, "c"))
	linked, err := r.Problem(r.ctx, loop.Problem)
	if stuck.Type != rules.TypeStuckDeleting || r.alerts(t) || err != nil || linked.ID != stuck.Problem {
		t.Errorf("got %+v; the old link leads to %+v, %v", stuck, linked.Problem, err)
	}
}

func TestAMutedFaultKeepsItsIDWhenAnEarlierOneComesToLight(t *testing.T) {
	t.Parallel()
	const now = 4 * mins
	r := newFixture(t)
	failing := func(from time.Duration, cause string) []byte {
		return written(func(pod *logtest.Pod) {
			pod.Succeed(0, quince)
			logtest.Every(10*time.Second, from, now, func(at time.Duration) { pod.Line(at, "error", "Failed to watch", "error", cause) })
		})
	}
	r.offset.Store(int64(now))
	r.send(t, "c", failing(2*mins, `failed to list *v1.Secret: secrets is forbidden: User "pruner" cannot list resource "secrets" in API group "" at the cluster scope`))
	r.at(t, now, "c")
	muted := only(t, r.at(t, now+time.Second, "c"))
	r.triage(t, muted.Problem, model.Triage{State: model.TriageMuted, Reason: "known", Until: logtest.At(day)})

	r.send(t, "c", failing(time.Second, `no matches for kind "Hedge" in version "orchard.test/v1"`))
	found := r.at(t, now+2*time.Second, "c")
	logtest.Expect(t, 2, len(found.Incidents))
	for _, problem := range found.Problems {
		if same := problem.Cause == muted.Cause; (problem.Worst == muted.ID) != same || (problem.Triage.State == model.TriageMuted) != same {
			t.Errorf("%s has incident %s and is %s; the muted one was %s", problem.Cause, problem.Worst, problem.Triage.State, muted.ID)
		}
	}
}

func TestAnotherErrorTakesNeitherTheMuteNorTheAlert(t *testing.T) {
	t.Parallel()
	r, log := newFixture(t), &logtest.Log{}
	pod, pear := log.Pod("pruner", 0), logtest.Object{Kind: "Tree", Namespace: "north", Name: "pear"}
	fail := func(from, until time.Duration, quinceError string) model.Findings {
		logtest.Every(20*time.Second, from, until, func(at time.Duration) {
			pod.Fail(at, quince, quinceError)
			pod.Fail(at, pear, "the saw is blunt")
		})
		r.offset.Store(int64(until))
		r.send(t, "c", log.Body())
		return r.at(t, until, "c")
	}
	muted := fail(0, 5*mins, "the saw is blunt").Problems[0].ID
	r.triage(t, muted, model.Triage{State: model.TriageMuted, Reason: "known", Until: logtest.At(day)})

	found := fail(5*mins, 15*mins, "the ladder is locked away")
	logtest.Expect(t, 2, len(found.Problems))
	for _, problem := range found.Problems {
		logtest.Expect(t, problem.ID == muted, problem.Triage.State == model.TriageMuted)
	}
	alerts := r.alertData(t, 10).Problems
	logtest.Expect(t, 2, len(alerts))
	for _, open := range alerts {
		logtest.Expect(t, open.ID, open.Alert.Problem)
	}
}
