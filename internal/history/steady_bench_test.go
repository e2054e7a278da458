package history_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// BenchmarkOnePassAtATime is what most objects cost a server that has run for days: each pass is
// evaluated alone, after many others. One in 33 has a conflict.
func BenchmarkOnePassAtATime(b *testing.B) {
	const objects, passes, gap = 50, 200, 4 * time.Minute
	random := rand.New(rand.NewPCG(1, 1))
	var rounds [passes][]*model.Entry
	for i := range rounds {
		log, at := &logtest.Log{}, time.Duration(i)*gap
		pod := log.Pod("pruner", 0)
		for n := range objects {
			o := logtest.Object{Kind: "Tree", Namespace: "north", Name: fmt.Sprint("tree-", n)}
			if random.IntN(33) == 0 {
				pod.Conflict(at, o)
			} else {
				pod.Succeed(at, o)
			}
		}
		rounds[i] = logtest.Parse(b, log.Body()).Entries
		for _, entry := range rounds[i] {
			for j := range entry.Observations {
				entry.Observations[j].Pass += uint64(i) * 0x9e3779b97f4a7c15 // Each log begins with the same ids.
			}
		}
	}
	var written, kept int
	began := cpuTime(b)
	for b.Loop() {
		var store memoryStore
		for i, entries := range rounds {
			e := history.Evaluator{Store: &store, Rules: rules.Defaults(), Lookup: rules.NoLookup{}, Now: logtest.At(time.Duration(i)*gap + time.Second)}
			for n := range entries {
				if err := e.Evaluate(b.Context(), "orchard", entries[n:n+1]); err != nil {
					b.Fatal(err)
				}
			}
			store.save(e.Changes)
			for _, blob := range store.histories {
				written += len(blob)
			}
		}
		for _, segments := range store.segments {
			for _, segment := range segments {
				kept += len(segment.blob)
			}
		}
	}
	all := float64(b.N * objects * passes)
	b.ReportMetric(float64((cpuTime(b)-began).Microseconds())/all, "cpu-µs/pass")
	b.ReportMetric(float64(written)/all, "written-B/pass")
	b.ReportMetric(float64(kept)/all, "sealed-B/pass")
}
