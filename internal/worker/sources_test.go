package worker

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestSourcesAddUpAsTheyDoInMemory(t *testing.T) {
	t.Parallel()
	r, log := newFixture(t), &logtest.Log{}
	for i := range 4 {
		at := time.Duration(i) * time.Second
		log.Pod("pruner", i).Succeed(at, quince)
		log.Pod("picker", 0).BareConflict(at, quince)
		log.Pod("shop", 0).Raw(at, "GET /cart 200")
	}
	for _, half := range [][]byte{between(log, 0, 0.5), between(log, 0.5, 1)} {
		r.send(t, "c", half)
		must(t, r.Settle(r.ctx))
	}

	got, err := r.Sources(r.ctx, query.Query{Order: query.ByRank})
	must(t, err)
	want := coverage.Of("c", []model.Batch{logtest.Parse(t, log.Body())})
	if diff := cmp.Diff(want, got.Items, cmpopts.IgnoreFields(coverage.Source{}, "LastArrival")); diff != "" || len(want) != 3 {
		t.Fatalf("%d sources (-in memory +stored):\n%s", len(want), diff)
	}
	if pruner, picker := got.Items[0], got.Items[1]; !pruner.LogsPasses || pruner.Format != "zap-json" || picker.Gaps[0].Kind != coverage.NoPasses {
		t.Errorf("sources = %+v", got.Items)
	}
}
