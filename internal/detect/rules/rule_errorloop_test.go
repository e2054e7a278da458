package rules_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

const dry = "the well is dry"

func failures(pod *logtest.Pod, step, from, until time.Duration, cause string) {
	logtest.Every(step, from, until, func(at time.Duration) { pod.Fail(at, quince, cause) })
}

func TestErrorLoop(t *testing.T) {
	failing := func(step, until time.Duration) func(*logtest.Log, *logtest.Pod) {
		return func(_ *logtest.Log, pod *logtest.Pod) { failures(pod, step, 0, until, dry) }
	}
	thenAlso := func(more func(*logtest.Log, *logtest.Pod)) func(*logtest.Log, *logtest.Pod) {
		return func(log *logtest.Log, pod *logtest.Pod) {
			failures(pod, 20*second, 0, 2*minute, dry)
			more(log, pod)
		}
	}
	open, recovered := []string{"error-loop/unknown warning>warning"}, []string{"error-loop/unknown warning>recovered"}
	startOnly := thenAlso(func(_ *logtest.Log, pod *logtest.Pod) { pod.Begin(3*minute, quince) })
	runScenarios(t, []scenario{
		{name: "four failures are back-off", write: failing(minute, 4*minute), now: 5 * minute},
		{name: "five are a loop", write: failing(minute, 5*minute), now: 5 * minute, want: open},
		{name: "a dozen within a minute are back-off", write: failing(4*second, 48*second), now: 5 * minute},
		{name: "at the back-off's cap it is still one loop", write: failing(1000*second, 5*time.Hour), now: 5 * time.Hour, want: open},
		{name: "failures far apart are no loop", write: failing(18*minute, 3*time.Hour), now: 3 * time.Hour},
		{name: "silence ends it", write: failing(minute, 5*minute), now: 45 * minute, want: []string{"error-loop/unknown warning>silent"}},
		{name: "retries with no back-off are one story", write: failing(200*ms, 3*minute), now: 3 * minute, want: open},
		{
			name: "a success ends it", now: 3*minute + second, want: recovered,
			write: thenAlso(func(_ *logtest.Log, pod *logtest.Pod) { pod.Succeed(3*minute, quince) }),
		},
		{name: "a pass that has only begun is no success", write: startOnly, now: 12 * minute, want: open},
		{name: "after ten minutes it is one", write: startOnly, now: 14 * minute, want: recovered},
		{
			name: "another controller's success is not its own", now: 4 * minute, want: open,
			write: thenAlso(func(log *logtest.Log, _ *logtest.Pod) { log.Pod("picker", 0).Succeed(3*minute, quince) }),
		},
		{
			name: "deletion ends it", now: 4 * minute, want: recovered,
			write: thenAlso(func(log *logtest.Log, _ *logtest.Pod) { log.Client("mower").Delete(3*minute, quince) }),
		},
		{
			name: "so does a status that turned fine", now: 4 * minute, want: recovered,
			write: thenAlso(func(log *logtest.Log, _ *logtest.Pod) {
				log.Status(quince, logtest.Condition("Ready=True", 3*minute, ""))
			}),
		},
		{
			name: "successes in between break the run", now: 20 * minute,
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				failures(pod, 30*second, 0, 20*minute, dry)
				passes(pod, 2*minute, second, 20*minute)
			},
		},
		{
			name: "so do other wordings", now: 20 * minute,
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				failures(pod, minute, 0, 20*minute, dry)
				failures(pod, minute, 30*second, 20*minute, "the ladder is too short")
			},
		},
		{
			name: "a conflict neither counts nor breaks the run", now: 5 * minute, want: append(open, "conflict/stale-cache info>info"),
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				failures(pod, minute, 0, 5*minute, dry)
				pod.Conflict(150*second, quince)
			},
		},
		{
			name: "a missing Secret is named", now: 5 * minute, want: []string{"error-loop/missing-dependency warning>warning"},
			write: func(_ *logtest.Log, pod *logtest.Pod) { failures(pod, minute, 0, 5*minute, `secrets "sap" not found`) },
		},
		{
			name: "a 404 from elsewhere is no dependency", now: 5 * minute, want: open,
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				failures(pod, minute, 0, 5*minute, "GET /v1/soil: 404 Not Found")
			},
		},
		{
			name: "one panic is enough", now: second, want: []string{"error-loop/panic warning>warning"},
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				pod.Line(ms, "error", "Observed a panic", append(pod.Begin(0, quince), "panic", "index out of range")...)
			},
		},
	})
}

func TestOneErrorOnManyObjectsIsOneProblem(t *testing.T) {
	log := &logtest.Log{}
	pod := log.Pod("pruner", 0)
	for i := range 20 {
		tree := logtest.Object{Kind: "Tree", Namespace: "north", Name: fmt.Sprint("tree-", i)}
		logtest.Every(20*second, 0, 2*minute, func(at time.Duration) {
			pod.Fail(at, tree, fmt.Sprintf("water %s: dial 10.0.0.%d:443: gave out after %s", tree.Name, i, at+ms))
		})
	}
	failures(pod, 20*second, 0, 2*minute, dry)

	found := logtest.Analyse(t, log)
	logtest.Expect(t, 2, len(found.Problems))
	logtest.Expect(t, int64(20), found.Problems[0].Objects)
	logtest.Expect(t, model.OrNull(logtest.Site), found.Incidents[0].Site)
	logtest.Expect(t, int64(6), found.Incidents[0].Count)
}
