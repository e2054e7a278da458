package history_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

var quince = logtest.Object{Kind: "Tree", Namespace: "north", Name: "quince"}

// server applies an Evaluator's changes to maps, where the real one has tables.
type server struct {
	t         *testing.T
	store     memoryStore
	objects   map[model.ID]string
	incidents map[model.ID]model.Incident
	counters  model.Counts
}

func newServer(t *testing.T) *server {
	return &server{t: t, objects: map[model.ID]string{}, incidents: map[model.ID]model.Incident{}}
}

func (s *server) try(now time.Duration, entries []*model.Entry) (history.Changes, error) {
	e := history.Evaluator{Store: &s.store, Rules: rules.Defaults(), Lookup: rules.NoLookup{}, Now: logtest.At(now)}
	err := e.Evaluate(s.t.Context(), "orchard", entries)
	return e.Changes, err
}

func (s *server) evaluate(now time.Duration, entries []*model.Entry) history.Changes {
	s.t.Helper()
	changes, err := s.try(now, entries)
	if err != nil {
		s.t.Fatal(err)
	}
	s.store.save(changes)
	for _, o := range changes.Objects {
		s.objects[o.ID] = fmt.Sprintf("%s %d/%d", o.Object, o.Reconciles, o.Conflicts)
	}
	for _, id := range changes.GoneObjects {
		delete(s.objects, id)
	}
	for _, i := range changes.Incidents {
		s.incidents[i.ID] = i.Incident
	}
	for _, gone := range changes.Withdrawn {
		delete(s.incidents, gone.ID)
	}
	for _, increase := range changes.Counts {
		s.counters = s.counters.Plus(increase)
	}
	return changes
}

// send evaluates lines that are all about one name.
func (s *server) send(now time.Duration, body []byte) history.Changes {
	s.t.Helper()
	return s.evaluate(now, logtest.Parse(s.t, body).Entries)
}

func (s *server) expectObjects(want ...string) {
	s.t.Helper()
	logtest.Expect(s.t, want, slices.Sorted(maps.Values(s.objects)))
}

// lines returns what one pod logs. It has no pass ids, so that separate logs never share one.
func lines(write func(pod *logtest.Pod)) []byte {
	log := &logtest.Log{}
	pod := log.Pod("pruner", 0)
	pod.NoIDs = true
	write(pod)
	return log.Body()
}

func loop(from, until time.Duration) []byte {
	return lines(func(pod *logtest.Pod) {
		logtest.Every(time.Second, from, until, func(at time.Duration) { pod.Succeed(at, quince) })
	})
}

func onlyKey() []*model.Entry {
	return []*model.Entry{{Key: model.Key{Namespace: model.Stated(quince.Namespace), Name: quince.Name}}}
}

func TestARepeatChangesNothing(t *testing.T) {
	s, body := newServer(t), loop(0, 10*time.Minute)
	s.send(10*time.Minute, body)
	logtest.Expect(t, 1, len(s.store.segments))

	again := s.send(10*time.Minute, body)
	logtest.Expect(t, 0, len(again.Objects)+len(again.Incidents)+len(again.Counts))
	s.expectObjects("Tree north/quince 600/0")
}

func TestLateLinesMergeTwoIncidentsAndRedirectOneID(t *testing.T) {
	s := newServer(t)
	s.send(time.Hour, slices.Concat(loop(0, 10*time.Minute), loop(30*time.Minute, 40*time.Minute)))
	before := maps.Clone(s.incidents)
	logtest.Expect(t, 2, len(before))

	late := s.send(time.Hour, loop(10*time.Minute, 30*time.Minute))
	if len(late.Withdrawn) != 1 || len(s.incidents) != 1 {
		t.Fatalf("%d withdrawn and %d left, want one of each", len(late.Withdrawn), len(s.incidents))
	}
	kept := late.Withdrawn[0].Target
	logtest.Expect(t, logtest.At(0), before[kept].FirstSeen)
	logtest.Expect(t, int64(2400), s.incidents[kept].Count)
	logtest.Expect(t, int64(2400), s.counters.Reconciles)
}

func TestAJoinIsUndoneAndTheCountersDoNotCountTwice(t *testing.T) {
	s := newServer(t)
	s.send(time.Minute, lines(func(pod *logtest.Pod) { pod.Succeed(0, quince); pod.BareConflict(time.Second, quince) }))
	s.expectObjects("Tree north/quince 1/1")

	s.send(time.Minute, lines(func(pod *logtest.Pod) {
		pod.Succeed(0, logtest.Object{Kind: "Tree", Namespace: "south", Name: "quince"})
	}))
	s.expectObjects("Tree north/quince 1/0", "Tree south/quince 1/0", "trees quince 0/1")
	logtest.Expect(t, model.Counts{Reconciles: 2, Conflicts: 1}, s.counters)
}

func TestAKeyFallsDueWithNoEvidence(t *testing.T) {
	s := newServer(t)
	first := s.send(time.Second, lines(func(pod *logtest.Pod) { pod.Fail(0, quince, "terminal error: no sap") }))
	logtest.Expect(t, 0, len(s.incidents))
	logtest.Expect(t, logtest.At(time.Minute+logtest.PassTime), first.Histories[0].Due)

	due := s.evaluate(time.Minute+time.Second, onlyKey())
	if len(due.Incidents) != 1 || due.Incidents[0].Type != rules.TypeStalled {
		t.Errorf("got %v, want a stall", due.Incidents)
	}
}

func TestACompactHistoryCarriesOn(t *testing.T) {
	s := newServer(t)
	changes := s.send(3*time.Minute, loop(0, 3*time.Minute))
	if err := changes.Histories[0].Compact(rules.Defaults(), logtest.At(3*time.Minute)); err != nil {
		t.Fatal(err)
	}
	s.store.save(changes)

	s.send(4*time.Minute, loop(3*time.Minute, 4*time.Minute))
	logtest.Expect(t, int64(240), s.incidents[changes.Incidents[0].ID].Count)

	// A line from before the compaction is counted, but is no part of the incident.
	s.send(4*time.Minute, loop(500*time.Millisecond, time.Second))
	s.expectObjects("Tree north/quince 241/0")
	logtest.Expect(t, int64(240), s.incidents[changes.Incidents[0].ID].Count)
}

func TestADamagedCheckpointNamesItsHistory(t *testing.T) {
	s := newServer(t)
	h := s.send(10*time.Minute, loop(0, 10*time.Minute)).Histories[0]
	id := h.ID()
	segment, err := s.store.SegmentAt(t.Context(), id, 0)
	if err != nil {
		t.Fatal(err)
	}
	segment.State = []byte("no checkpoint")
	if err := s.store.PutSegment(t.Context(), h, segment); err != nil {
		t.Fatal(err)
	}
	_, err = s.try(10*time.Minute, logtest.Parse(t, loop(500*time.Millisecond, time.Second)).Entries)
	if damage, found := errors.AsType[*history.DamageError](err); !found || damage.History != id {
		t.Errorf("got %v, want damage to %s", err, id)
	}
}

func TestALimitIsCountedOnlyWhenEvidenceComes(t *testing.T) {
	s := newServer(t)
	changes := s.send(time.Second, lines(func(pod *logtest.Pod) {
		for i := range 5 {
			pod.Name = fmt.Sprint("pruner-", i)
			pod.Succeed(0, quince)
		}
	}))
	logtest.Expect(t, limit.Hits{"pods": 1}, changes.LimitHits)
	logtest.Expect(t, nil, s.evaluate(time.Minute, onlyKey()).LimitHits)
}

func TestAnIDReturnsToItsIncidentWhenAJoinIsUndone(t *testing.T) {
	s := newServer(t)
	conflicts := func() (counts []int64) {
		for _, incident := range s.incidents {
			counts = append(counts, incident.Count)
		}
		return slices.Sorted(slices.Values(counts))
	}
	first := s.send(time.Minute, lines(func(pod *logtest.Pod) {
		logtest.Every(time.Second, 0, 50*time.Second, func(at time.Duration) { pod.BareConflict(at, quince) })
	})).Incidents[0]
	s.send(time.Minute, lines(func(pod *logtest.Pod) { pod.Conflict(20500*time.Millisecond, quince) }))
	logtest.Expect(t, []int64{51}, conflicts())
	logtest.Expect(t, model.Stated(quince.Namespace), s.incidents[first.ID].Object.Namespace)

	s.send(time.Minute, lines(func(pod *logtest.Pod) {
		pod.Succeed(0, logtest.Object{Kind: "Tree", Namespace: "south", Name: "quince"})
	}))
	s.send(time.Minute, lines(func(pod *logtest.Pod) { pod.Conflict(55*time.Second, quince) }))
	logtest.Expect(t, []int64{2, 50}, conflicts())
	logtest.Expect(t, first.Object, s.incidents[first.ID].Object)
}
