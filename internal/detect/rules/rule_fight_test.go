package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// inTurn has two writers write an object one after the other, once in each step.
func inTurn(a, b *logtest.Client, o logtest.Object, step, until time.Duration) {
	logtest.Every(step, 0, until, func(at time.Duration) {
		a.Update(at, o)
		b.Update(at+step/10, o)
	})
}

func component(log *logtest.Log, name string) *logtest.Client {
	client := log.Client(name)
	client.Agent = "kube-controller-manager"
	return client
}

func reverting(count int64, managers ...string) writer {
	return func(log *logtest.Log, _ *logtest.Pod) {
		log.Snapshot(quince, model.Snapshot{Live: true, Reverts: &model.Churn{
			Field: "spec.height", Managers: managers, Count: count, First: logtest.At(0), Last: logtest.At(9 * minute),
		}})
	}
}

func TestFight(t *testing.T) {
	turns := func(step, until time.Duration) writer {
		return func(log *logtest.Log, pod *logtest.Pod) {
			inTurn(pod.Client(), log.Client("mower"), quince, step, until)
		}
	}
	patches := func(one, other string) writer {
		return func(log *logtest.Log, pod *logtest.Pod) {
			a, b := pod.Client(), log.Client("mower")
			a.Patch, b.Patch = one, other
			inTurn(a, b, quince, 30*second, 10*minute)
		}
	}
	open := []string{"fight/competing-writer warning>warning"}
	scenarios := []scenario{
		{name: "twice a minute, with no rejected write", write: turns(30*second, 10*minute), want: open},
		{name: "fast enough for a hot loop is still one fight", write: turns(second, 10*minute), want: open},
		{name: "every other minute is too slow", write: turns(2*minute, 10*minute)},
		{name: "each patches its own field", write: patches(`{"spec":{"height":1}}`, `{"spec":{"heightLimit":2}}`)},
		{name: "both patch one field", write: patches(`{"spec":{"height":1}}`, `{"spec":{"height":2,"width":3}}`), want: open},
		{name: "one removes the parent of the other's field", write: patches(`{"spec":{"crown":{"width":1}}}`, `{"spec":{"crown":null}}`), want: open},
		{name: "one list, by index and by name", want: open, write: patches(`[{"op":"remove","path":"/spec/limbs/0"}]`, `{"spec":{"limbs":[{"name":"low","length":2}]}}`)},
		{name: "only one side's body is known", write: patches(`{"spec":{"height":1}}`, ""), want: open},
		{name: "one asks for a pass, and the other clears the request", write: patches(
			`{"metadata":{"annotations":{"orchard.example.org/refresh":"now"}}}`,
			`{"metadata":{"annotations":{"orchard.example.org/refresh":null}},"status":{"seen":2}}`)},
		{name: "one flurry of writes", write: turns(100*ms, 10*second)},
		{name: "a flurry and a later edit", write: func(log *logtest.Log, pod *logtest.Pod) {
			turns(100*ms, 10*second)(log, pod)
			log.Client("planter").Update(2*minute, quince)
		}},
		{name: "one writes the spec and the other status", write: func(log *logtest.Log, pod *logtest.Pod) {
			client := pod.Client()
			client.Subresource = "status"
			inTurn(client, log.Client("mower"), quince, 10*second, 10*minute)
		}},
		{name: "two of Kubernetes' own controllers", write: func(log *logtest.Log, _ *logtest.Pod) {
			inTurn(component(log, "grower"), component(log, "scaler"), quince, second, 10*minute)
		}},
		{name: "an operator against one of them", want: open, write: func(log *logtest.Log, pod *logtest.Pod) {
			inTurn(pod.Client(), component(log, "scaler"), quince, 15*second, 10*minute)
		}},
		{name: "two replicas", want: []string{"fight/duplicate-replica warning>warning"}, write: func(log *logtest.Log, pod *logtest.Pod) {
			inTurn(pod.Client(), log.Pod("pruner", 1).Client(), quince, 10*second, 10*minute)
		}},
		{name: "it stops, and the audit log goes on", want: []string{"fight/competing-writer warning>recovered"}, write: func(log *logtest.Log, pod *logtest.Pod) {
			turns(5*second, 2*minute)(log, pod)
			log.Client("planter").Create(9*minute, sap)
		}},
		{name: "the audit log stops, and only the operator logs on", want: []string{"fight/competing-writer warning>silent"}, write: func(log *logtest.Log, pod *logtest.Pod) {
			turns(5*second, 2*minute)(log, pod)
			pod.Succeed(9*minute, quince)
		}},
		{name: "rejected writes make it a conflict", want: []string{"conflict/competing-writer warning>warning"}, write: func(log *logtest.Log, pod *logtest.Pod) {
			turns(10*second, 10*minute)(log, pod)
			logtest.Every(10*second, 2*second, 10*minute, func(at time.Duration) { pod.Client().Lose(at, quince) })
		}},
		{name: "a watch sees a field return six times", write: reverting(6, "mower", "pruner"), want: open},
		{name: "or five", write: reverting(5, "mower", "pruner")},
		{name: "Kubernetes alone moves it", write: reverting(20, "kube-controller-manager")},
	}
	for i := range scenarios {
		scenarios[i].now = 10 * minute
	}
	runScenarios(t, scenarios)
}

func TestTwoWritersOnManyObjectsAreOneProblem(t *testing.T) {
	log := &logtest.Log{}
	writers := []*logtest.Client{log.Pod("pruner", 0).Client(), log.Client("mower")}
	for i := range 6 {
		inTurn(writers[i%2], writers[1-i%2], logtest.Object{Kind: "Tree", Namespace: "north", Name: fmt.Sprint("tree-", i)}, 10*second, 3*minute)
	}
	found := logtest.Analyse(t, log)
	logtest.Expect(t, 6, len(found.Incidents))
	logtest.Expect(t, 1, len(found.Problems))
	logtest.Expect(t, "pruner", found.Problems[0].Operator)
}

func TestAFightAccountsForItsOwnerAndSiblings(t *testing.T) {
	log := &logtest.Log{}
	pruner, picker := log.Pod("pruner", 0), log.Pod("picker", 0)
	hedge := logtest.Object{Kind: "Hedge", Namespace: "north", Name: "quince-hedge"}
	inTurn(pruner.Client(), picker.Client(), hedge, second, 4*minute)
	inTurn(pruner.Client(), picker.Client(), logtest.Object{Kind: "Secret", Namespace: "north", Name: "quince-hedge-tls"}, second, 4*minute)
	inTurn(pruner.Client(), picker.Client(), sap, 10*second, 4*minute)
	logtest.Every(second, 500*ms, 4*minute, func(at time.Duration) {
		pruner.Client().Lose(at, hedge)
		pruner.Succeed(at, quince)
		pruner.Succeed(at, logtest.Object{Kind: "Tree", Namespace: "north", Name: "medlar"})
	})
	var got []string
	for _, incident := range logtest.Analyse(t, log).Incidents {
		got = append(got, fmt.Sprint(incident.Type, " ", incident.Object.Name))
	}
	// Only their writers tie medlar and sap to that fight, so their own incidents stand.
	logtest.Expect(t, []string{"conflict quince-hedge", "hot-loop medlar", "fight sap"}, got)
}

func TestAFightOverASecretNeverHasItsValuesPrinted(t *testing.T) {
	log := &logtest.Log{}
	inTurn(log.Client("pruner"), log.Client("mower"), sap, 10*second, 3*minute)
	fight := logtest.Analyse(t, log).Incidents[0]
	if !strings.Contains(fight.Advice, "jsonpath={.metadata.managedFields}") || len(fight.Missing) > 0 {
		t.Errorf("advice %q, needs %q", fight.Advice, fight.Missing)
	}
}
