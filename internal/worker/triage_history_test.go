package worker

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestHistoryHasRegressionsAndFollowsANewCause(t *testing.T) {
	t.Parallel()
	r, log := newFixture(t), &logtest.Log{}
	unknown := r.run(t, log, 0, "op:v1", quince, nonstop, 0, 2*mins)
	r.triage(t, unknown.ID, model.Triage{State: model.TriageResolved, Reason: "restarted it", By: "ada"})
	r.run(t, log, 0, "op:v1", quince, nonstop, 2*mins, 3*mins)
	client := log.Pod("pruner", 0).Client()
	logtest.Every(nonstop, 0, 3*mins, func(at time.Duration) { client.Update(at, quince) })
	known := r.run(t, log, 0, "op:v1", quince, nonstop, 3*mins, 3*mins)

	got, err := r.SetTriage(r.ctx, known.ID, model.Triage{State: model.TriageAcknowledged, By: "bo"})
	must(t, err)
	want := []query.TriageChange{
		{Triage: model.Triage{State: model.TriageAcknowledged, By: "bo", At: logtest.At(3 * mins)}},
		{Triage: model.Triage{State: model.TriageRegressed, Reason: "The hot loop was seen again in v1 at 2031-05-14 09:02:59 UTC.", At: logtest.At(3 * mins)}, Inherited: true},
		{Triage: model.Triage{State: model.TriageResolved, Reason: "restarted it", By: "ada", At: logtest.At(2 * mins)}, Inherited: true},
	}
	if !slices.Equal(got.History, want) {
		t.Errorf("got %+v, want %+v", got.History, want)
	}
}

func TestOneOfSeveralActionsOnTheSameStateWins(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	problem := r.run(t, &logtest.Log{}, 0, "op:v1", quince, fast, 0, 2*mins)
	var people sync.WaitGroup
	var saved atomic.Int64
	for range 8 {
		people.Go(func() {
			_, err := r.ReplaceTriage(r.ctx, problem.ID, &problem.Triage, model.Triage{State: model.TriageAcknowledged})
			if err == nil {
				saved.Add(1)
			} else if !errors.Is(err, store.ErrTriageChanged) {
				t.Error(err)
			}
		})
	}
	people.Wait()
	if got, err := r.Problem(r.ctx, problem.ID); err != nil || saved.Load() != 1 || len(got.History) != 1 {
		t.Errorf("%d were saved: %+v, %v", saved.Load(), got.History, err)
	}
}
