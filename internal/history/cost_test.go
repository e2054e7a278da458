package history_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// These tests hold the shortcuts that keep cost in step with what is new to the plain way's results.

// longLoop sends a loop in bodies of five minutes, which leaves a segment for each.
func longLoop(t *testing.T, until time.Duration) *server {
	s := newServer(t)
	logtest.Every(5*time.Minute, 0, until, func(at time.Duration) { s.send(at+5*time.Minute, loop(at, at+5*time.Minute)) })
	return s
}

func latePass(at time.Duration) []byte { return loop(at+time.Second/2, at+time.Second) }

func TestALateLineRewritesOnlyItsOwnSegmentUntilLater(t *testing.T) {
	const now = 2 * time.Hour
	s := longLoop(t, now)
	s.store.written = 0
	var h *history.History
	for i := range 20 {
		h = s.send(now, latePass(time.Duration(i)*time.Second)).Histories[0]
	}
	s.expectObjects("Tree north/quince 7220/0")
	logtest.Expect(t, 20, s.store.written)
	if _, outdated := h.OutdatedAfter(); !outdated {
		t.Fatal("the later checkpoints pass for current")
	}

	// A replay from an outdated checkpoint would forget those twenty.
	s.send(now, latePass(time.Hour))
	s.expectObjects("Tree north/quince 7221/0")

	logtest.Expect(t, logtest.At(now+10*time.Minute), s.evaluate(now+9*time.Minute, onlyKey()).Histories[0].Due)
	if _, outdated := s.evaluate(now+10*time.Minute, onlyKey()).Histories[0].OutdatedAfter(); outdated {
		t.Error("the checkpoints were not rewritten when due")
	}
	s.send(now+10*time.Minute, latePass(100*time.Minute))
	s.expectObjects("Tree north/quince 7222/0")
}

func TestLateLinesInAnyOrderGiveTheSameIncidents(t *testing.T) {
	described := func(s *server) (all []string) {
		for _, i := range s.incidents {
			all = append(all, fmt.Sprint(i.Type, i.FirstSeen, i.LastSeen, i.Count, i.State))
		}
		return append(slices.Sorted(slices.Values(all)), slices.Collect(maps.Values(s.objects))...)
	}
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 1))
		var bodies [][]byte
		logtest.Every(4*time.Minute, 0, 3*time.Hour, func(at time.Duration) {
			if random.IntN(3) > 0 {
				bodies = append(bodies, loop(at, at+4*time.Minute))
			}
		})
		now, shuffled, atOnce := 4*time.Hour, newServer(t), newServer(t)
		for _, i := range append(random.Perm(len(bodies)), random.Perm(len(bodies))[:5]...) {
			now += time.Duration(random.IntN(4)) * time.Minute
			shuffled.send(now, bodies[i])
		}
		atOnce.send(now, slices.Concat(bodies...))
		logtest.Expect(t, described(atOnce), described(shuffled))
	}
}

func untimedPasses(from, until int) []byte {
	var text strings.Builder
	for i := from; i < until; i++ {
		fmt.Fprintf(&text, `{"level":"info","msg":"Reconciling","controller":"tree","controllerKind":"Tree","namespace":"north","name":"quince","reconcileID":"%08x-0000-4000-a000-000000000000"}`+"\n", i)
	}
	return []byte(text.String())
}

func TestLinesWithNoTimeDoNotGrowTheHead(t *testing.T) {
	s := newServer(t)
	s.send(0, untimedPasses(0, 20_000))
	for from := 20_000; from < 22_000; from += 100 {
		s.send(0, untimedPasses(from, from+100))
	}
	if size := s.store.largestHistory(); size > 64<<10 {
		t.Errorf("each further line rewrites %d bytes", size)
	}
	s.store.written = 0
	s.send(0, untimedPasses(22_000, 22_001))
	s.send(0, untimedPasses(0, 22_002)) // All but the last are repeats.
	logtest.Expect(t, 0, s.store.written)
	s.expectObjects("Tree north/quince 22002/0")

	// Lines with a time follow, and then more with none.
	s.send(time.Hour, loop(0, 20*time.Minute))
	before := s.counters.Reconciles
	s.send(time.Hour, untimedPasses(10_000, 40_000))
	logtest.Expect(t, before+17_998, s.counters.Reconciles)
}

func TestABriefEvaluatorLeavesALongReplayUntouched(t *testing.T) {
	const now = 4 * time.Hour
	s := longLoop(t, now)
	s.store.written = 0
	e := history.Evaluator{Store: &s.store, Rules: rules.Defaults(), Lookup: rules.NoLookup{}, Now: logtest.At(now), Brief: true}
	entries := logtest.Parse(t, latePass(0)).Entries
	if err := e.Evaluate(t.Context(), "orchard", entries); !errors.Is(err, history.ErrSlow) {
		t.Fatalf("got %v", err)
	}
	logtest.Expect(t, 0, s.store.written+len(e.Changes.Histories)+len(e.Changes.Objects)+len(e.Changes.Incidents)+len(e.Changes.Counts))
	s.evaluate(now, entries)
	s.expectObjects("Tree north/quince 14401/0")

	if err := e.Evaluate(t.Context(), "orchard", logtest.Parse(t, loop(now, now+time.Second)).Entries); err != nil {
		t.Errorf("the next line: %v", err)
	}
}

func TestAnIncidentThatRetiresWithinASplitInstantKeepsItsID(t *testing.T) {
	hedge := quince
	hedge.Kind = "Hedge"
	for _, hedgeAt := range []int{0, 9000} {
		s := newServer(t)
		s.send(2*time.Hour, lines(func(pod *logtest.Pod) { pod.Succeed(0, quince); pod.Conflict(2*time.Minute, hedge) }))
		s.send(2*time.Hour, lines(func(pod *logtest.Pod) { pod.Conflict(time.Minute, hedge) }))
		before := slices.Collect(maps.Keys(s.incidents))
		s.send(2*time.Hour, lines(func(pod *logtest.Pod) {
			pod.NoIDs = false
			for i := range 9001 {
				pod.Begin(time.Hour, map[bool]logtest.Object{true: hedge, false: quince}[i == hedgeAt])
			}
		}))
		s.send(2*time.Hour, loop(time.Hour+time.Second, time.Hour+2*time.Second))
		maps.DeleteFunc(s.incidents, func(_ model.ID, i model.Incident) bool { return i.Object.Kind != "Hedge" })
		logtest.Expect(t, before, slices.Collect(maps.Keys(s.incidents)))
	}
}

func TestACheckpointDoesNotGrowWithWhatIsLongOver(t *testing.T) {
	sizeAfter := func(conflicts int) int {
		log := &logtest.Log{}
		pod, end := log.Pod("pruner", 0), time.Duration(conflicts+1)*time.Hour
		logtest.Every(time.Hour, 0, end-time.Hour, func(at time.Duration) { pod.Conflict(at, quince) })
		pod.Succeed(end, quince)
		s := newServer(t)
		s.send(end+time.Minute, log.Body())
		changes := s.evaluate(end+time.Minute, onlyKey())
		if err := changes.Histories[0].Compact(rules.Defaults(), logtest.At(end+time.Minute)); err != nil {
			t.Fatal(err)
		}
		s.store.save(changes)
		return s.store.largestHistory()
	}
	// Times and hashes pack a little differently.
	if once, often := sizeAfter(1), sizeAfter(15); often > once+50 {
		t.Errorf("a history takes %d bytes after 15 conflicts, and %d after one", often, once)
	}
}
