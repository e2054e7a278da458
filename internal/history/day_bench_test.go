package history_test

import (
	"context"
	"flag"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/history/wire"
	"github.com/loopwatch/loopwatch/internal/model"
)

var simulated = flag.Duration("simulated", 10*time.Minute, "how long BenchmarkOneHotObject's loop lasts")

const (
	passesPerSecond = 1000
	keptSegments    = 60
	stretches       = 24
)

// BenchmarkOneHotObject judges a hot loop once a simulated second, and compares the first
// and the last 24th of it. It reports CPU time, which other programs disturb less.
func BenchmarkOneHotObject(b *testing.B) {
	seconds := max(1, int(simulated.Seconds())/stretches)
	for b.Loop() {
		loop := newHotLoop()
		var costs []float64
		for stretch := range stretches {
			began, largest := cpuTime(b), 0
			for range seconds {
				loop.judgeSecond(b)
				largest = max(largest, len(loop.shelf.ledger))
			}
			costs = append(costs, (cpuTime(b)-began).Seconds()*1000/float64(seconds))
			if name := map[int]string{0: "first", stretches - 1: "last"}[stretch]; name != "" {
				b.ReportMetric(costs[stretch], name+"-cpu-ms/s")
				b.ReportMetric(float64(largest), name+"-ledger-B")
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
	shelf           shortShelf
	rules           *detect.Rules
	next            model.Observation
	passes, counted int64
	incidents       map[model.ID]bool
}

func newHotLoop() *hotLoop {
	return &hotLoop{rules: detect.DefaultRules(), incidents: map[model.ID]bool{}, next: model.Observation{
		Time:   model.At(time.Date(2026, 5, 4, 0, 0, 0, 0, time.UTC)),
		Source: model.NewSource(model.Source{Pod: "tide-operator-0", Namespace: "tides", Operator: "tide-operator", Image: "tide:1"}),
		Signature: model.NewLineSignature(model.LineSignature{
			Action: model.ActionStart, Operator: "tide-operator", Controller: "buoy", HasPass: true,
			Type: model.Type{Group: model.Stated("tides.test"), Kind: "Buoy"},
		}),
	}}
}

func (h *hotLoop) judgeSecond(b *testing.B) {
	b.Helper()
	entry := &model.Entry{Key: model.Key{Namespace: model.Stated("coast"), Name: "north"}, Observations: make([]model.Observation, passesPerSecond)}
	for i := range entry.Observations {
		h.passes++
		h.next.Time, h.next.Order = h.next.Time.Add(time.Second/passesPerSecond), h.passes
		h.next.Pass = uint64(h.passes) * 0x9e3779b97f4a7c15 // Distinct, and scattered like a hash.
		entry.Observations[i] = h.next
	}
	judge := history.Evaluator{Store: &h.shelf, Rules: h.rules, Lookup: detect.NoLookup{}, Now: h.next.Time}
	if err := judge.Evaluate(b.Context(), "east", []*model.Entry{entry}); err != nil {
		b.Fatal(err)
	}
	for _, l := range judge.Changes.Histories {
		h.shelf.id, h.shelf.ledger = l.ID(), slices.Clone(l.Encode(&h.shelf.writer))
	}
	for _, counts := range judge.Changes.Counts {
		h.counted += counts.Reconciles
	}
	for _, incident := range judge.Changes.Incidents {
		h.incidents[incident.ID] = true
	}
}

// shortShelf holds one ledger and its latest segments, encoded as the store would.
type shortShelf struct {
	id       model.ID
	ledger   []byte
	segments []shelved
	reader   wire.Reader
	writer   wire.Writer
}

type shelved struct {
	until model.Time
	blob  []byte
}

func (s *shortShelf) History(_ context.Context, id model.ID) (l *history.History, err error) {
	if id == s.id {
		l, err = history.Decode(&s.reader, s.ledger)
	}
	return l, err
}

func (s *shortShelf) SameName(ctx context.Context, _ model.ID) ([]*history.History, error) {
	l, err := s.History(ctx, s.id)
	return []*history.History{l}, err
}

func (s *shortShelf) SegmentAt(_ context.Context, _ model.ID, at model.Time) (segment *history.Segment, err error) {
	if i := slices.IndexFunc(s.segments, func(old shelved) bool { return old.until > at }); i >= 0 {
		segment, err = history.DecodeSegment(&s.reader, s.segments[i].blob)
	}
	return segment, err
}

func (s *shortShelf) PutSegment(_ context.Context, _ model.ID, segment *history.Segment) error {
	s.segments = slices.DeleteFunc(s.segments, func(old shelved) bool { return old.until == segment.Until })
	at, _ := slices.BinarySearchFunc(s.segments, segment.Until, func(old shelved, until model.Time) int { return int(old.until - until) })
	s.segments = slices.Insert(s.segments, at, shelved{segment.Until, slices.Clone(segment.Encode(&s.writer))})
	s.segments = s.segments[max(0, len(s.segments)-keptSegments):]
	return nil
}
