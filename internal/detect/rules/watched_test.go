package rules_test

import (
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// seen is a line of what a watch saw of the object at a time.
func seen(at time.Duration, r snapshot.Record) string {
	r.Type = model.Type{Group: model.Stated(logtest.Group), Kind: model.OrNull(quince.Kind)}
	r.Key, r.Taken, r.Snapshot.Live = model.Key{Namespace: model.Stated(quince.Namespace), Name: quince.Name}, logtest.At(at), true
	return string(r.Line()) + "\n"
}

func TestStatesOverTime(t *testing.T) {
	state := func(at time.Duration, s model.Snapshot) string { return seen(at, snapshot.Record{Snapshot: s}) }
	ready := func(at time.Duration, claim string, changed time.Duration) string {
		return state(at, model.Snapshot{Conditions: []model.Condition{logtest.Condition(claim, changed, "no roots")}})
	}
	warned := func(at time.Duration) string {
		return seen(at, snapshot.Record{Event: &model.Event{Warning: true, Reason: "PruneFailed", Count: 20, Last: logtest.At(at), Span: at}})
	}
	// Removing a field makes a generation, but leaves the time of the earlier edit.
	removed := func(written time.Duration) model.Snapshot {
		return edited(func(s *model.Snapshot) {
			s.Generation, s.ObservedGeneration, s.Managers[0] = 3, 2, statusWrite(written)
		})
	}
	settled := state(10*minute, edited(func(s *model.Snapshot) { s.ObservedGeneration, s.Managers[0] = 2, statusWrite(3*minute) }))
	quiet := &logtest.Log{}
	pod := quiet.Pod("pruner", 0)
	logtest.Every(minute, 0, 30*minute, func(at time.Duration) { pod.Begin(at, quince) })

	for name, test := range map[string]struct {
		lines string
		want  []string
	}{
		"an age is not measured after the snapshot": {state(19*minute, deleting(barkFinalizer)), nil},
		"the finalizer lets go": {
			state(20*minute, deleting(barkFinalizer)) + state(25*minute, deleting()), []string{"stuck-deleting/unknown warning>recovered"},
		},
		"a removed field is ignored": {
			settled + state(20*minute, removed(3*minute)) + state(25*minute, removed(3*minute)), []string{"unreconciled/unknown warning>warning"},
		},
		"a removed field is answered": {settled + state(20*minute+second, removed(20*minute)) + state(29*minute, removed(20*minute)), nil},
		"a retry is no recovery": {
			ready(15*minute, "Ready=False", 0) + ready(16*minute, "Ready=Unknown", 16*minute) + ready(17*minute, "Ready=False", 17*minute),
			[]string{"stalled/unknown warning>warning"},
		},
		"ready at last":                       {ready(15*minute, "Ready=False", 0) + ready(16*minute, "Ready=True", 16*minute), []string{"stalled/unknown warning>recovered"}},
		"Warnings, then a healthy status":     {warned(20*minute) + ready(25*minute, "Ready=True", 25*minute), []string{"error-loop/unknown warning>recovered"}},
		"Warnings, and passes with no errors": {string(quiet.Body()) + warned(20*minute) + warned(25*minute), []string{"error-loop/unknown warning>warning"}},
	} {
		t.Run(name, func(t *testing.T) {
			found := detect.AnalyseAt("test", []model.Batch{logtest.Parse(t, []byte(test.lines))}, rules.Defaults(), logtest.At(30*minute))
			logtest.Expect(t, test.want, logtest.Incidents(found))
		})
	}
}
