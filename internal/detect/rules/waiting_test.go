package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

const barkFinalizer = "orchard.test/strip-bark"

func statusWrite(at time.Duration) model.Manager {
	return model.Manager{Name: "pruner", Status: true, Time: logtest.At(at)}
}

// edited is an object whose spec changed in the second minute, after status was written in the first.
func edited(change func(*model.Snapshot)) model.Snapshot {
	s := model.Snapshot{Generation: 2, ObservedGeneration: 1, Managers: []model.Manager{
		statusWrite(minute), {Name: "kubectl", Spec: true, Time: logtest.At(2 * minute)},
	}}
	if change != nil {
		change(&s)
	}
	return s
}

func deleting(finalizers ...string) model.Snapshot {
	return model.Snapshot{Generation: 2, ObservedGeneration: 1, Deleting: true, DeletionTime: logtest.At(10 * minute), Finalizers: finalizers}
}

func shows(s model.Snapshot) func(*logtest.Log, *logtest.Pod) {
	return func(log *logtest.Log, _ *logtest.Pod) { log.Snapshot(quince, s) }
}

func bluntSaw(pod *logtest.Pod, from, until time.Duration) {
	logtest.Every(30*second, from, until, func(at time.Duration) { pod.Fail(at, quince, "the saw is blunt") })
}

func TestUnreconciled(t *testing.T) {
	unknown := []string{"unreconciled/unknown warning>warning"}
	runScenarios(t, []scenario{
		{name: "five minutes with no answer", write: shows(edited(nil)), now: 7 * minute, want: unknown},
		{name: "four are a queue", write: shows(edited(nil)), now: 6 * minute},
		{name: "paused", write: shows(edited(func(s *model.Snapshot) { s.Paused = true })), now: time.Hour},
		{name: "status written since", write: shows(edited(func(s *model.Snapshot) { s.Managers[0] = statusWrite(3 * minute) })), now: time.Hour},
		{name: "no managedFields", write: shows(edited(func(s *model.Snapshot) { s.Managers = nil })), now: time.Hour},
		{name: "no status subresource", write: shows(edited(func(s *model.Snapshot) { s.Managers[0].Status = false })), now: time.Hour},
		{name: "a condition is up to date", now: time.Hour, write: shows(edited(func(s *model.Snapshot) {
			s.Conditions = []model.Condition{{Type: "Ready", Status: "True", ObservedGeneration: 2}}
		}))},
		{name: "never picked up", write: shows(model.Snapshot{Generation: 1, ObservedGeneration: -1, Created: logtest.At(0)}), now: 6 * minute, want: unknown},
		{name: "a pass that never ends", now: 8 * minute, want: []string{"unreconciled/hung-pass warning>warning"}, write: func(log *logtest.Log, pod *logtest.Pod) {
			pod.Begin(2*minute, quince)
			log.Snapshot(quince, edited(nil))
		}},
		{name: "the log ends with all else", now: 8 * minute, want: unknown, write: func(log *logtest.Log, pod *logtest.Pod) {
			pod.Succeed(minute, quince)
			log.Snapshot(quince, edited(nil))
		}},
		{name: "the audit log outlasts the log", now: 8 * minute, want: []string{"unreconciled/operator-down warning>warning"}, write: func(log *logtest.Log, pod *logtest.Pod) {
			pod.Succeed(minute, quince)
			log.Client("gardener").Update(2*minute, quince)
			log.Snapshot(quince, edited(nil))
		}},
		{name: "taken up, and failing", now: 8 * minute, want: []string{"error-loop/unknown warning>warning"}, write: func(log *logtest.Log, pod *logtest.Pod) {
			bluntSaw(pod, 2*minute, 8*minute)
			log.Snapshot(quince, edited(nil))
		}},
	})
}

func TestStuckDeleting(t *testing.T) {
	stuck := []string{"stuck-deleting/unknown warning>warning"}
	working := func(log *logtest.Log, pod *logtest.Pod) {
		passes(pod, minute, 10*minute, 38*minute)
		log.Snapshot(quince, deleting(barkFinalizer))
	}
	failing := func(log *logtest.Log, pod *logtest.Pod) {
		bluntSaw(pod, 0, 18*minute)
		log.Client("gardener").Delete(10*minute+second, quince)
		log.Snapshot(quince, deleting(barkFinalizer))
	}
	namespace := deleting()
	namespace.Conditions = []model.Condition{logtest.Condition("NamespaceDeletionDiscoveryFailure=True", 10*minute, "stale GroupVersion discovery")}
	runScenarios(t, []scenario{
		{name: "ten minutes", write: shows(deleting(barkFinalizer)), now: 20 * minute, want: stuck},
		{name: "nine", write: shows(deleting(barkFinalizer)), now: 19 * minute},
		{name: "in its grace period", write: shows(deleting(barkFinalizer)), now: minute},
		{name: "no finalizer", write: shows(deleting()), now: time.Hour},
		{name: "in use", write: shows(deleting("kubernetes.io/pv-protection", barkFinalizer)), now: time.Hour},
		{name: "waiting for dependents", write: shows(deleting("foregroundDeletion")), now: time.Hour},
		{name: "a namespace that cannot be emptied", write: shows(namespace), now: 20 * minute, want: stuck},
		{name: "worked on for 29 minutes", write: working, now: 39 * minute},
		{name: "worked on for 30", write: working, now: 40 * minute, want: stuck},
		{name: "one pass, and none for ten minutes", now: 21 * minute, want: stuck, write: func(log *logtest.Log, pod *logtest.Pod) {
			pod.Succeed(10*minute+second, quince)
			pod.Succeed(20*minute, logtest.Object{Kind: "Tree", Namespace: "north", Name: "medlar"})
			log.Snapshot(quince, deleting(barkFinalizer))
		}},
		{name: "an audited delete does not end the failures", write: failing, now: 19 * minute, want: []string{"error-loop/unknown warning>warning"}},
		{name: "a deletion that fails is one incident", write: failing, now: 20 * minute, want: stuck},
		{name: "the operator had stopped", now: 20 * minute, want: []string{"stuck-deleting/operator-down warning>warning"}, write: func(log *logtest.Log, pod *logtest.Pod) {
			pod.Succeed(minute, quince)
			log.Client("gardener").Delete(10*minute, quince)
			log.Snapshot(quince, deleting(barkFinalizer))
		}},
	})
}

func TestObjectsHeldByOneFinalizerAreOneProblem(t *testing.T) {
	log := &logtest.Log{}
	bluntSaw(log.Pod("pruner", 0), 10*minute, 20*minute)
	log.Snapshot(quince, deleting(barkFinalizer))
	log.Snapshot(logtest.Object{Kind: "Bush", Namespace: "south", Name: "sloe"}, deleting(barkFinalizer))
	found := detect.AnalyseAt("test", []model.Batch{logtest.Parse(t, log.Body())}, rules.Defaults(), logtest.At(20*minute))
	if len(found.Incidents) != 2 || len(found.Problems) != 1 {
		t.Fatalf("got %d incidents in %d problems, want 2 in 1", len(found.Incidents), len(found.Problems))
	}
	for _, i := range found.Incidents {
		if !strings.Contains(i.Summary, barkFinalizer) || strings.Contains(i.Summary, "blunt") != (i.Object.Name == quince.Name) || !strings.Contains(i.Advice, "leaves behind") {
			t.Errorf("%s %s", i.Summary, i.Advice)
		}
	}
}

func TestAFalseOutcomeStalls(t *testing.T) {
	says := func(claim, reason string) func(*logtest.Log, *logtest.Pod) {
		c := logtest.Condition(claim, 0, "")
		c.Reason = reason
		return shows(model.Snapshot{Conditions: []model.Condition{c}})
	}
	scenarios := []scenario{
		{name: "for 14 minutes", write: says("Ready=False", "NoRoots"), now: 14 * minute},
		{name: "on purpose", write: says("Ready=False", "Hibernated"), now: time.Hour},
		{name: "an error loop tells it", now: 20 * minute, want: []string{"error-loop/unknown warning>warning"}, write: func(log *logtest.Log, pod *logtest.Pod) {
			bluntSaw(pod, 0, 20*minute)
			says("Ready=False", "NoRoots")(log, pod)
		}},
	}
	for _, name := range []string{"Ready", "Synced", "GraftSynced", "Reconciled", "ReconcileSuccess"} {
		scenarios = append(scenarios, scenario{name: name, write: says(name+"=False", "NoRoots"), now: 15 * minute, want: []string{"stalled/unknown warning>warning"}})
	}
	for _, name := range []string{"Reconciling", "ReconcileError", "Degraded", "NotSynced", "Succeeded"} {
		scenarios = append(scenarios, scenario{name: name, write: says(name+"=False", "AsExpected"), now: time.Hour})
	}
	runScenarios(t, scenarios)
}

func TestStatusWrittenAfterTheLastFailureEndsAnErrorLoop(t *testing.T) {
	written := func(at time.Duration, live bool) func(*logtest.Log, *logtest.Pod) {
		return func(log *logtest.Log, pod *logtest.Pod) {
			bluntSaw(pod, minute, 5*minute+second)
			log.Snapshot(quince, model.Snapshot{
				Conditions: []model.Condition{logtest.Condition("Ready=True", 0, "")}, Managers: []model.Manager{statusWrite(at)}, Live: live,
			})
		}
	}
	loop := func(end string) string { return fmt.Sprintf("error-loop/unknown warning>%s", end) }
	runScenarios(t, []scenario{
		{name: "by managedFields", write: written(6*minute, false), now: 7 * minute, want: []string{loop("recovered")}},
		{name: "by a watch", write: written(6*minute, true), now: 7 * minute, want: []string{loop("recovered")}},
		{name: "the pass may yet fail", write: written(6*minute, true), now: 6*minute + second, want: []string{loop("warning")}},
		{
			name: "by the pass that failed", write: written(5*minute+second, false), now: 7 * minute,
			want: []string{loop("warning"), "status-mismatch/stale warning>warning"},
		},
		{name: "by the audit log", now: 7 * minute, want: []string{loop("recovered")}, write: func(log *logtest.Log, pod *logtest.Pod) {
			written(0, false)(log, pod)
			client := pod.Client()
			client.Subresource = "status"
			client.Update(6*minute, quince)
		}},
	})
}

func TestObjectsBehindAHungPassShareItsProblem(t *testing.T) {
	log := &logtest.Log{}
	log.Pod("pruner", 0).Begin(2*minute, quince)
	for _, name := range []string{"quince", "pear", "plum", "medlar"} {
		log.Snapshot(logtest.Object{Kind: "Tree", Namespace: "north", Name: name}, edited(nil))
	}
	found := detect.AnalyseAt("test", []model.Batch{logtest.Parse(t, log.Body())}, rules.Defaults(), logtest.At(8*minute))
	if len(found.Problems) != 1 || found.Problems[0].Objects != 4 || found.Problems[0].Cause != rules.CauseHungPass {
		t.Errorf("got %+v", found.Problems)
	}
}
