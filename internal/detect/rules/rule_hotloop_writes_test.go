package rules_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func statusWrites(client *logtest.Client, o logtest.Object, step, until time.Duration) {
	client.Subresource = "status"
	logtest.Every(step, 0, until, func(at time.Duration) { client.Update(at, o) })
}

func TestALoopThatOnlyWritesShow(t *testing.T) {
	silent := func(step, until time.Duration) writer {
		return func(_ *logtest.Log, pod *logtest.Pod) { statusWrites(pod.Client(), quince, step, until) }
	}
	watched := func(count int64, manager string) writer {
		return func(log *logtest.Log, _ *logtest.Pod) {
			log.Snapshot(quince, model.Snapshot{Live: true, Rewrites: &model.Churn{
				Field: "status.checked", Managers: []string{manager}, Count: count, First: logtest.At(0), Last: logtest.At(3 * minute),
			}})
		}
	}
	child := logtest.Object{Kind: "ConfigMap", Namespace: "north", Name: "quince-settings"}
	woken := []string{"hot-loop/self-triggered warning>warning"}
	scenarios := []scenario{
		{name: "five a second", write: silent(200*ms, 3*minute), want: woken},
		{name: "one a second may be a timer or a slow pass", write: silent(second, 3*minute), want: []string{"hot-loop/unknown warning>warning"}},
		{name: "300 within a minute", write: silent(50*ms, 20*second), now: 20 * second, want: woken},
		{name: "for ten minutes", write: silent(150*ms, 12*minute), now: 12 * minute, want: []string{"hot-loop/self-triggered critical>critical"}},
		{name: "a poller that writes status eight times in each pass", now: 20 * minute, write: func(_ *logtest.Log, pod *logtest.Pod) {
			logtest.Every(10*second, 0, 20*minute, func(pass time.Duration) {
				logtest.Every(30*ms, pass, pass+240*ms, func(at time.Duration) { pod.Client().Update(at, quince) })
			})
		}},
		{name: "Kubernetes writes status throughout a large rollout", write: func(log *logtest.Log, _ *logtest.Pod) {
			statusWrites(component(log, "grower"), quince, 200*ms, 3*minute)
		}},
		{name: "its child's rewrites are the same loop", want: woken, write: func(log *logtest.Log, pod *logtest.Pod) {
			silent(200*ms, 3*minute)(log, pod)
			logtest.Every(200*ms, ms, 3*minute, func(at time.Duration) { pod.Client().Update(at, child) })
		}},
		{name: "a steady pause is a timer, though each pass writes", want: []string{"hot-loop/short-interval warning>warning"}, write: func(log *logtest.Log, pod *logtest.Pod) {
			passes(pod, second, 0, 3*minute)
			silent(second, 3*minute)(log, pod)
		}},
		{name: "a watch sees it", write: watched(900, "pruner"), want: woken},
		{name: "a watch sees polling", write: watched(60, "pruner")},
		{name: "a watch sees the kubelet", write: watched(900, "kubelet")},
	}
	for i := range scenarios {
		scenarios[i].now = cmp.Or(scenarios[i].now, 3*minute)
	}
	runScenarios(t, scenarios)
}

func TestTheChangingFieldIsNamedAndItsValueIsNot(t *testing.T) {
	log := &logtest.Log{}
	client := log.Pod("pruner", 0).Client()
	client.Subresource = "status"
	logtest.Every(200*ms, 0, 2*minute, func(at time.Duration) {
		client.Status = fmt.Sprintf(`{"height":%d,"checked":"PRIVATE-%d"}`, at/minute, at)
		client.Update(at, quince)
	})
	found := logtest.Analyse(t, log)
	logtest.Expect(t, 1, len(found.Incidents))
	logtest.Expect(t, "status.checked", found.Incidents[0].Field)
	logtest.Expect(t, false, strings.Contains(fmt.Sprint(found), "PRIVATE"))
}

func TestConflictsThatNeedNoTicket(t *testing.T) {
	losing := func(client func(*logtest.Log, *logtest.Pod) (winner, loser *logtest.Client)) writer {
		return func(log *logtest.Log, pod *logtest.Pod) {
			winner, loser := client(log, pod)
			loser.Subresource = "status"
			logtest.Every(20*second, 0, 10*minute, func(at time.Duration) {
				winner.Update(at, quince)
				loser.Lose(at+ms, quince)
				loser.Update(at+9*ms, quince)
			})
		}
	}
	runScenarios(t, []scenario{
		{
			name: "a writer loses to itself and gets through", now: 10 * minute, want: []string{"conflict/stale-cache info>info"},
			write: losing(func(_ *logtest.Log, pod *logtest.Pod) (_, _ *logtest.Client) { return pod.Client(), pod.Client() }),
		},
		{
			name: "Kubernetes loses its status write to each edit", now: 10 * minute, want: []string{"conflict/competing-writer info>info"},
			write: losing(func(log *logtest.Log, pod *logtest.Pod) (_, _ *logtest.Client) {
				return pod.Client(), component(log, "grower")
			}),
		},
	})
}

func TestALoopThatOnlyOneStepShows(t *testing.T) {
	step := func(pod *logtest.Pod, at time.Duration, message string) {
		pod.Line(at, "info", message, "controller", "tree", "controllerKind", "Tree", "namespace", "north", "name", "quince")
	}
	repeating := func(_ *logtest.Log, pod *logtest.Pod) {
		logtest.Every(second, 0, 3*minute, func(at time.Duration) { step(pod, at, "Cut a branch"); step(pod, at+ms, "Swept up") })
	}
	runScenarios(t, []scenario{
		{name: "once a second", write: repeating, now: 3 * minute, want: []string{"hot-loop/unknown warning>warning"}},
		{name: "within one long pass that is logged", now: 3 * minute, write: func(log *logtest.Log, pod *logtest.Pod) {
			repeating(log, pod)
			pod.Line(3*minute, "info", "Successfully reconciled", "controller", "tree", "namespace", "north", "name", "quince")
		}},
		{name: "for each of many children at each poll", now: 5 * minute, write: func(_ *logtest.Log, pod *logtest.Pod) {
			logtest.Every(10*second, 0, 5*minute, func(poll time.Duration) {
				logtest.Every(10*ms, poll, poll+200*ms, func(at time.Duration) { step(pod, at, "Cut a branch") })
			})
		}},
	})
	log := &logtest.Log{}
	repeating(log, log.Pod("pruner", 0))
	found := logtest.Analyse(t, log)
	logtest.Expect(t, int64(180), found.Incidents[0].Count)
	logtest.Expect(t, nil, logtest.Counts(found))
}
