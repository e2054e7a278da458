package history_test

import (
	"flag"
	"syscall"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
)

var simulated = flag.Duration("simulated", 10*time.Minute, "how long BenchmarkOneHotObject's loop lasts")

const (
	passesPerSecond = 1000
	keptSegments    = 60
	stretches       = 24
)

// BenchmarkOneHotObject evaluates a hot loop once a simulated second, and compares the first
// and the last 24th of it. It reports CPU time, which other programs disturb less.
func BenchmarkOneHotObject(b *testing.B) {
	seconds := max(1, int(simulated.Seconds())/stretches)
	for b.Loop() {
		loop := newHotLoop()
		var costs []float64
		for stretch := range stretches {
			began, largest := cpuTime(b), 0
			for range seconds {
				loop.evaluateSecond(b)
				largest = max(largest, loop.store.largestHistory())
			}
			costs = append(costs, (cpuTime(b)-began).Seconds()*1000/float64(seconds))
			if name := map[int]string{0: "first", stretches - 1: "last"}[stretch]; name != "" {
				b.ReportMetric(costs[stretch], name+"-cpu-ms/s")
				b.ReportMetric(float64(largest), name+"-history-B")
			}
		}
		b.Logf("CPU ms per simulated second, by stretch: %.2f", costs)
		if loop.counted != loop.passes || len(loop.incidents) != 1 {
			b.Fatalf("counted %d passes in %d incidents, want %d in one", loop.counted, len(loop.incidents), loop.passes)
		}
	}
}

func cpuTime(b *testing.B) time.Duration {
	b.Helper()
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

type hotLoop struct {
	store           memoryStore
	config          *rules.Config
	next            model.Observation
	passes, counted int64
	incidents       map[model.ID]bool
}

func newHotLoop() *hotLoop {
	return &hotLoop{store: memoryStore{keptSegments: keptSegments}, config: rules.Defaults(), incidents: map[model.ID]bool{}, next: model.Observation{
		Time:   model.At(time.Date(2026, 5, 4, 0, 0, 0, 0, time.UTC)),
		Source: model.NewSource(model.Source{Pod: "tide-operator-0", Namespace: "tides", Operator: "tide-operator", Image: "tide:1"}),
		Signature: model.NewLineSignature(model.LineSignature{
			Action: model.ActionStart, Operator: "tide-operator", Controller: "buoy", HasPass: true,
			Type: model.Type{Group: model.Stated("tides.test"), Kind: "Buoy"},
		}),
	}}
}

func (h *hotLoop) evaluateSecond(b *testing.B) {
	b.Helper()
	entry := &model.Entry{Key: model.Key{Namespace: model.Stated("coast"), Name: "north"}, Observations: make([]model.Observation, passesPerSecond)}
	for i := range entry.Observations {
		h.passes++
		h.next.Time, h.next.Order = h.next.Time.Add(time.Second/passesPerSecond), h.passes
		h.next.Pass = uint64(h.passes) * 0x9e3779b97f4a7c15 // Distinct, and scattered like a hash.
		entry.Observations[i] = h.next
	}
	evaluator := history.Evaluator{Store: &h.store, Rules: h.config, Lookup: rules.NoLookup{}, Now: h.next.Time}
	if err := evaluator.Evaluate(b.Context(), "east", []*model.Entry{entry}); err != nil {
		b.Fatal(err)
	}
	h.store.save(evaluator.Changes)
	for _, counts := range evaluator.Changes.Counts {
		h.counted += counts.Reconciles
	}
	for _, incident := range evaluator.Changes.Incidents {
		h.incidents[incident.ID] = true
	}
}
