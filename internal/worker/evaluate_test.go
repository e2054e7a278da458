package worker

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestOrderBatchingAndRepetitionChangeNothing(t *testing.T) {
	t.Parallel()
	r, runs := newFixture(t), 0
	rapid.Check(t, func(t *rapid.T) {
		runs++
		cluster, log := fmt.Sprint("run-", runs), logtest.Random(t)
		now := rapid.SampledFrom([]time.Duration{105 * time.Minute, logtest.RandomSpan}).Draw(t, "now")
		r.offset.Store(int64(now))
		for _, body := range logtest.Deliveries(t, log.Records()) {
			if r.send(t, cluster, body); rapid.IntRange(0, 3).Draw(t, "backlog") < 3 {
				must(t, r.Settle(r.ctx))
			}
		}
		must(t, r.Settle(r.ctx))

		now += history.SourceWaitedFor // The server's clock takes over, and what waits on a source's last line looks again.
		want := detect.AnalyseAt(cluster, []model.Batch{logtest.Parse(t, log.Body())}, rules.Defaults(), logtest.At(now))
		if diff := logtest.Diff(want, r.at(t, now, cluster)); diff != "" {
			t.Fatalf("(-in memory +through Postgres):\n%s", diff)
		}
		counted := r.counters(t, cluster)
		for _, object := range want.Objects {
			counted.Reconciles, counted.Conflicts = counted.Reconciles-object.Reconciles, counted.Conflicts-object.Conflicts
		}
		if counted.Reconciles < 0 || counted.Conflicts < 0 {
			t.Fatalf("the counters fall short of the objects' totals by %+v", counted)
		}
	})
}

func TestIncidentKeepsItsIDAsItGrowsAndEndsByTheClock(t *testing.T) {
	t.Parallel()
	r, log := newFixture(t), loopLog(6*time.Minute)
	r.send(t, "c", between(log, 0.3, 0.6))
	opened := only(t, r.at(t, 4*time.Minute, "c"))

	r.send(t, "c", between(log, 0.6, 1))
	r.send(t, "c", between(log, 0, 0.3))
	grown := only(t, r.at(t, 6*time.Minute, "c"))
	if grown.ID != opened.ID || grown.Count != 1800 || grown.FirstSeen != logtest.At(0) || grown.State != model.StateOpen {
		t.Errorf("opened as %s, grew to %+v", opened.ID, grown)
	}

	found := r.at(t, 8*time.Minute, "c")
	if ended := only(t, found); ended.ID != opened.ID || ended.Ending != model.EndedSilent || found.Problems[0].State != model.StateResolved {
		t.Errorf("ended as %+v in %+v", ended, found.Problems)
	}
	if got := r.counters(t, "c"); got.Reconciles != 1800 {
		t.Errorf("counters = %+v", got)
	}
}

func TestLateEvidenceMergesIncidentsAndTheLostIDRedirects(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	conflictAt := func(at time.Duration) []byte { return written(func(pod *logtest.Pod) { pod.BareConflict(at, quince) }) }
	r.send(t, "c", append(conflictAt(0), conflictAt(8*time.Minute)...))
	apart := r.at(t, 9*time.Minute, "c").Incidents
	if len(apart) != 2 {
		t.Fatalf("want two incidents, got %+v", apart)
	}

	r.send(t, "c", conflictAt(4*time.Minute))
	merged := only(t, r.at(t, 9*time.Minute, "c"))
	for _, was := range apart {
		got, err := r.Incident(r.ctx, was.ID)
		if err != nil || got.ID != merged.ID || got.Count != 3 || len(got.Evidence) != 3 {
			t.Errorf("incident %s leads to %+v, %v", was.ID, got, err)
		}
	}
}

func TestJoinIsMadeAndUndoneWithoutCountingTwice(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.send(t, "c", written(func(pod *logtest.Pod) { pod.BareConflict(0, quince) }))
	loose := only(t, r.at(t, time.Minute, "c"))

	r.send(t, "c", written(func(pod *logtest.Pod) { pod.Succeed(time.Second, quince) }))
	if joined := only(t, r.at(t, time.Minute, "c")); joined.ID != loose.ID || joined.Object.Namespace != model.Stated("north") {
		t.Errorf("%s joined as %+v", loose.ID, joined)
	}

	r.send(t, "c", written(func(pod *logtest.Pod) {
		pod.Succeed(0, logtest.Object{Kind: "Tree", Namespace: "south", Name: "quince"})
	}))
	if apart := only(t, r.at(t, time.Minute, "c")); apart.Object.Namespace.Known {
		t.Errorf("with the name in two namespaces the conflict is on %s", apart.Object)
	}
	if got := r.counters(t, "c"); got != (model.Counts{Reconciles: 2, Conflicts: 1}) {
		t.Errorf("counters = %+v", got)
	}
}

func TestReplicasEvaluateEachLineOnce(t *testing.T) {
	t.Parallel()
	r, log := newFixture(t), loopLog(4*time.Minute)
	r.offset.Store(int64(4 * time.Minute))
	var replicas errgroup.Group
	for range 3 {
		replica := r.newReplica(t, store.Options{})
		var batches []model.Batch
		for part := range 8 {
			batches = append(batches, logtest.Parse(t, between(log, float64(part)/8, float64(part+1)/8)))
		}
		replicas.Go(func() (err error) {
			for _, batch := range batches {
				err = errors.Join(err, replica.Append(r.ctx, "c", batch), replica.Settle(r.ctx))
			}
			return err
		})
	}
	must(t, replicas.Wait())
	if loop := only(t, r.at(t, 4*time.Minute, "c")); loop.Count != 1200 || r.counters(t, "c").Reconciles != 1200 {
		t.Errorf("count = %d, counters = %+v", loop.Count, r.counters(t, "c"))
	}
}
