package worker

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestRetiringAClusterEndsTheAlertsOfItsOpenProblems(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	problem := r.run(t, &logtest.Log{}, 0, "op:v1", quince, fast, 0, 2*mins)
	r.offset.Store(int64(2*mins + store.RetireAfter))
	for _, retired := range []bool{false, true} {
		if retired {
			must(t, r.RetireCluster(r.ctx, "c", "", ""))
		}
		data, err := r.AlertData(r.ctx, 10, 10)
		must(t, err)
		detail, err := r.Problem(r.ctx, problem.ID)
		must(t, err)
		if len(data.Problems) != 1 || data.Problems[0].Silenced != retired || detail.ClusterRetired != retired {
			t.Errorf("retired %v: got %+v", retired, data)
		}
	}
}

func TestRetiringACollectorLeavesTheOthersExpected(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	beat := func(name string, began, at time.Duration) model.ID {
		r.at(t, at, "c")
		batch, latest := logtest.Parse(t, collected(beatAt(at))), beatAt(at)
		latest.Began = logtest.At(began)
		batch.Sources[0].Source, batch.Sources[0].Heartbeat = model.NewSource(model.Source{Name: name}), &latest
		must(t, r.Append(r.ctx, "c", batch))
		r.at(t, at, "c")
		return coverage.ID("c", batch.Sources[0].Source.Workload())
	}
	missed := func() bool { return strings.Contains(r.verdictAt(t, 70*mins, "c").Summary, "has stopped") }
	beat("replaced", 0, 10*mins)
	north, south := beat("north", 10*mins, 40*mins), beat("south", 10*mins, 50*mins)
	if err := r.RetireCollector(r.ctx, south); !errors.Is(err, store.ErrStillSending) {
		t.Errorf("one that still sends: got %v", err)
	}
	for i, id := range []model.ID{south, north} {
		if !missed() {
			t.Errorf("none is missed after %d of 2 were retired", i)
		}
		must(t, r.RetireCollector(r.ctx, id))
	}
	if missed() {
		t.Error("one is missed after all were retired")
	}
	if err := r.RetireCollector(r.ctx, north); !errors.Is(err, query.ErrNotFound) {
		t.Errorf("a second time: got %v", err)
	}
}
