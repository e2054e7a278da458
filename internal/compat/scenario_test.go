package compat

import (
	"fmt"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

// The scenario has two sets of faults. The old ones happen at logtest.Start, so retention
// has folded them into checkpoints by the time of the dump. The busy ones begin two days
// later, and log so much that their first minutes lie in sealed segments.
const (
	oldSeenAt = 6 * time.Minute
	busyAt    = 48 * time.Hour
	triageAt  = busyAt + 12*time.Minute
	inboxAt   = triageAt + 20*time.Second
	dumpAt    = inboxAt + 10*time.Second
	nextAt    = dumpAt + time.Minute
	mendAt    = nextAt + time.Minute
	quietAt   = mendAt + 50*time.Minute
)

const (
	dry    = "the well has run dry"
	noSap  = `terminal error: Secret "sap" not found`
	ripe   = `{"ripe":true,"conditions":[{"type":"Ripe","status":"True"}]}`
	unripe = `{"ripe":false,"conditions":[{"type":"Ripe","status":"True"}]}`
)

func tree(name string) logtest.Object {
	return logtest.Object{Kind: "Tree", Namespace: "north", Name: name}
}

// scenario writes one log, and hands it out in parts.
type scenario struct {
	logtest.Log
	taken map[string]bool
}

// pod gives each tree a controller of its own, and so a problem of its own.
func (s *scenario) pod(name string, replica int) *logtest.Pod {
	pod := s.Pod("pruner", replica)
	pod.Controller = name
	return pod
}

func (s *scenario) statusWriter(status string) *logtest.Client {
	client := s.Pod("pruner", 0).Client()
	client.Subresource, client.Status = "status", status
	return client
}

// take returns what has been written since the last call.
func (s *scenario) take() (lines string) {
	var fresh []byte
	for _, record := range s.Records() {
		if !s.taken[string(record)] {
			fresh = append(fresh, record...)
		}
	}
	for _, record := range s.Records() {
		s.taken[string(record)] = true
	}
	return string(fresh)
}

// oldFaults logs a stall, and what leads up to each way in which a status can be wrong.
func (s *scenario) oldFaults() {
	s.pod("dormant", 0).Succeed(0, tree("dormant"))
	s.pod("stuck", 0).Fail(0, tree("stuck"), noSap)
	s.pod("says-failed", 0).Fail(0, tree("says-failed"), dry)
	s.pod("says-failed", 0).Succeed(time.Second, tree("says-failed"))
	logtest.Every(time.Minute, 0, 5*time.Minute, func(at time.Duration) {
		s.pod("says-fine", 0).Fail(at, tree("says-fine"), dry)
		s.pod("behind", 0).Succeed(at, tree("behind"))
	})
	s.statusWriter(`{"conditions":[{"type":"Ready","status":"False"}]}`).Update(0, tree("unsaved"))
	s.statusWriter(`{"conditions":[{"type":"Ready","status":"True"}]}`).Lose(time.Second, tree("unsaved"))
}

// wrongStatuses are snapshots, which are dated when they arrive.
func (s *scenario) wrongStatuses(generation int64) {
	show := func(name string, conditions ...model.Condition) {
		s.Snapshot(tree(name), model.Snapshot{Generation: 1, Conditions: conditions, Managers: []model.Manager{{Name: fmt.Sprint("planter-", generation)}}})
	}
	show("says-failed", logtest.Condition("Synced=False", 0, dry))
	show("says-fine", logtest.Condition("Synced=True", -time.Minute, ""))
	show("unsaved", model.Condition{Type: "Ready", Status: "False"})
	show("withered", logtest.Condition("Stalled=True", 0, "the roots are gone"))
	s.Snapshot(tree("behind"), model.Snapshot{Generation: generation, ObservedGeneration: 1, Managers: []model.Manager{
		{Name: "kubectl", Time: logtest.At(time.Minute)}, {Name: "pruner", Status: true, Time: logtest.At(0)},
	}})
}

// busyFaults logs a span of time in which every type of incident goes on.
func (s *scenario) busyFaults(from, until time.Duration) {
	logtest.Every(time.Second, from, until, func(at time.Duration) {
		s.pod("looping", 0).Succeed(at, tree("looping"))
		s.statusWriter("").Update(at+time.Millisecond, tree("looping"))

		s.Client("mower").Update(at, tree("contested"))
		s.Pod("pruner", 0).Client().Lose(at+time.Millisecond, tree("contested"))
		s.pod("contested", 0).Conflict(at, tree("contested"))
	})
	logtest.Every(5*time.Second, from, until, func(at time.Duration) {
		s.pod("failing", 0).Fail(at, tree("failing"), "the ladder is too short")
		s.pod("failing", 0).BareConflict(at+time.Second, logtest.Object{Kind: "Hedge", Name: "failing"})

		panicking := s.pod("panicking", 0)
		panicking.Line(at, "error", "Observed a panic", append(panicking.Begin(at, tree("panicking")), "panic", "nil map")...)

		replica := s.pod("shared", int(at/(5*time.Second))%2)
		replica.NoIDs, replica.WholeSeconds = true, true
		replica.Conflict(at, tree("shared"))

		// A stall and a wrong status open only after they have been the last word for a while.
		if at == busyAt || at > busyAt+time.Minute {
			s.pod("wedged", 0).Fail(at, tree("wedged"), noSap)
			s.statusWriter(unripe).Update(at, tree("muddled"))
		}
	})
	s.pod("dormant", 0).Succeed(from, tree("dormant"))
}

// mendSome ends some incidents with evidence. The others are left to fall silent.
func (s *scenario) mendSome() {
	for _, name := range []string{"failing", "wedged", "stuck", "contested"} {
		pod := s.pod(name, 1)
		pod.Image = "pruner:v2"
		pod.Succeed(nextAt+time.Second, tree(name))
	}
	s.statusWriter(ripe).Update(nextAt+time.Second, tree("muddled"))
	s.Client("feller").Delete(nextAt+time.Second, tree("withered"))
}

// fill makes a database that holds one of everything that is stored, and returns it with
// the steps that carry it on.
func fill(t *testing.T) (*database, *sequel) {
	t.Helper()
	d, s := open(t, pgtest.URL(t), logtest.Start), &scenario{taken: map[string]bool{}}
	now := func(name string, at time.Duration) step {
		return step{Name: name, At: logtest.Start.Add(at), Lines: s.take()}
	}
	s.oldFaults()
	s.wrongStatuses(2)
	d.run(now("old faults", oldSeenAt))
	d.run(now("retention", busyAt))

	s.busyFaults(busyAt, triageAt)
	d.run(now("busy faults", triageAt))
	d.triage(model.Triage{State: model.TriageAcknowledged, By: "on-call"}, "looping")
	d.triage(model.Triage{State: model.TriageMuted, Reason: "sap is on order", Until: logtest.At(quietAt + time.Hour)}, "stuck", "contested", "says-failed")
	d.triage(model.Triage{State: model.TriageResolved, Reason: "a longer ladder"}, "failing", "withered")

	s.busyFaults(triageAt, inboxAt)
	evaluated := now("a regression", inboxAt)
	d.run(evaluated)
	s.busyFaults(inboxAt, dumpAt)
	waiting := now("the inbox", dumpAt)
	d.now = waiting.At
	d.send(waiting.Lines)

	// The late lines come last. They replay from an earlier checkpoint, which would hide a broken later one.
	steps := []step{now("the inbox is evaluated", dumpAt)}
	s.busyFaults(dumpAt, nextAt)
	s.wrongStatuses(3)
	steps = append(steps, now("new lines alone", nextAt))
	s.mendSome()
	steps = append(steps, now("some faults are mended", mendAt), now("the others fall silent", quietAt))
	steps = append(steps, step{Name: "repeats", At: logtest.Start.Add(quietAt), Lines: evaluated.Lines + waiting.Lines, Repeats: true})
	s.pod("looping", 0).Succeed(busyAt+1500*time.Millisecond, tree("looping"))
	s.pod("contested", 0).Conflict(busyAt+1500*time.Millisecond, tree("contested"))
	return d, &sequel{DumpedAt: d.now, Steps: append(steps, now("late lines", quietAt))}
}

func (d *database) triage(triage model.Triage, trees ...string) {
	d.t.Helper()
	incidents, err := d.Incidents(d.t.Context(), query.Query{Limit: 100})
	must(d.t, err)
	for _, incident := range incidents.Items {
		for _, name := range trees {
			if incident.Object.Name == name && incident.CurrentSeverity >= model.SeverityWarning {
				_, err := d.SetTriage(d.t.Context(), incident.Problem, triage)
				must(d.t, err)
			}
		}
	}
}

func (d *database) requireOneOfEverything() {
	d.t.Helper()
	wanted := []string{"inbox", "ledgers WHERE compact", "incidents WHERE current_severity = 3", "incidents WHERE current_severity = 0"}
	for _, state := range []model.TriageState{
		model.TriageNew, model.TriageAcknowledged, model.TriageMuted, model.TriageResolved, model.TriageRegressed,
	} {
		wanted = append(wanted, fmt.Sprintf("problems WHERE current_severity > 1 AND triage = '%s'", state))
	}
	for _, kind := range rules.Types() {
		wanted = append(wanted, fmt.Sprintf(`incidents i JOIN objects o ON o.id = i.object JOIN segments s ON s.ledger = o.ledger
			WHERE i.current_severity > 1 AND i.type = '%s' AND i.first_seen < s.until`, kind))
	}
	for _, rows := range wanted {
		if d.count(rows) == 0 {
			d.t.Errorf("the scenario leaves no %s", rows)
		}
	}
}
