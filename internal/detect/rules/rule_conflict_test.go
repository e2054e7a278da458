package rules_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestConflict(t *testing.T) {
	run := func(step, until time.Duration) func(*logtest.Log, *logtest.Pod) {
		return func(_ *logtest.Log, pod *logtest.Pod) { races(pod, step, 0, until) }
	}
	const harmless = "conflict/stale-cache info>info"
	runScenarios(t, []scenario{
		{name: "one that heals is harmless", write: run(second, second), now: minute, want: []string{harmless}},
		{
			name: "it ends after five quiet minutes", write: run(second, second), now: 5*minute + second,
			want: []string{"conflict/stale-cache info>recovered"},
		},
		{
			name: "with no retry the cause is unknown", now: 6 * minute, want: []string{"conflict/unknown info>silent"},
			write: func(_ *logtest.Log, pod *logtest.Pod) { pod.Conflict(0, quince) },
		},
		{name: "three minutes of five are harmless", write: run(30*second, 3*minute), now: 3 * minute, want: []string{harmless}},
		{name: "every other minute is harmless for ever", write: run(2*minute, time.Hour), now: time.Hour, want: []string{harmless}},
		{
			name: "four minutes of five are a warning", write: run(30*second, 3*minute+second), now: 4 * minute,
			want: []string{"conflict/unknown warning>warning"},
		},
		{name: "99 in a burst are harmless", write: run(100*ms, 9900*ms), now: minute, want: []string{harmless}},
		{name: "100 are a warning", write: run(100*ms, 10*second), now: minute, want: []string{"conflict/unknown warning>warning"}},
		{
			name: "one a second for ten minutes is critical", write: run(second, 10*minute+2*second), now: 11 * minute,
			want: []string{"conflict/unknown critical>critical"},
		},
		{
			name: "a warning that dwindles stops alerting", now: 20 * minute, want: []string{"conflict/unknown warning>info"},
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				races(pod, 30*second, 0, 5*minute)
				races(pod, 4*minute, 8*minute, 20*minute)
			},
		},
		{
			name: "a gap of five minutes makes two incidents", write: run(6*minute, 7*minute), now: 7 * minute,
			want: []string{harmless, "conflict/stale-cache info>recovered"},
		},
		{
			name: "a lease is contended by design", now: 10 * minute, want: []string{"conflict/unknown info>info"},
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				logtest.Every(second, 0, 10*minute, func(at time.Duration) {
					pod.Line(at, "error", "Lost the lock", "error",
						`Operation cannot be fulfilled on leases.coordination.k8s.io "pruner": the object has been modified`)
				})
			},
		},
		{
			name: "a fight is one incident, its loops included", now: 3 * minute,
			want: []string{"conflict/competing-writer warning>warning"},
			write: func(log *logtest.Log, pod *logtest.Pod) {
				races(pod, second, 0, 3*minute)
				races(log.Pod("picker", 0), second, 500*ms, 3*minute)
			},
		},
		{
			name: "a loop that trips over its own writes is a loop", now: 6 * minute,
			want: []string{"hot-loop/unknown warning>warning", "conflict/unknown info>info"},
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				passes(pod, 250*ms, 0, 6*minute)
				races(pod, 20*second, 100*ms, 6*minute)
			},
		},
		{
			name: "replicas that take turns", now: 5 * minute, want: []string{"conflict/duplicate-replica warning>warning"},
			write: func(log *logtest.Log, pod *logtest.Pod) {
				races(pod, 20*second, 0, 5*minute)
				races(log.Pod("pruner", 1), 20*second, 10*second, 5*minute)
			},
		},
		{
			name: "replicas that the audit log knows only by an account each", now: 5 * minute,
			want: []string{"conflict/duplicate-replica warning>warning"},
			write: func(log *logtest.Log, pod *logtest.Pod) {
				pods := []*logtest.Pod{pod, log.Pod("pruner", 1)}
				clients := []*logtest.Client{log.Client("left"), log.Client("right")}
				for i := range 30 {
					at := time.Duration(i) * 10 * second
					clients[1-i%2].Update(at, quince)
					clients[i%2].Lose(at+2*ms, quince)
					pods[i%2].Conflict(at, quince)
				}
			},
		},
		{
			name: "a rollout is no duplicate replica", now: 2 * minute, want: []string{harmless},
			write: func(log *logtest.Log, pod *logtest.Pod) {
				races(pod, 20*second, 0, minute)
				races(log.Pod("pruner", 1), 20*second, minute, 2*minute)
			},
		},
	})
}

func TestFightNamesBothWritersAndTheSite(t *testing.T) {
	log := &logtest.Log{}
	races(log.Pod("pruner", 0), 20*second, 0, 5*minute)
	picker := log.Pod("picker", 0)
	logtest.Every(20*second, second, 5*minute, func(at time.Duration) { picker.BareConflict(at, quince) })

	fight := logtest.Analyse(t, log).Incidents[0]
	logtest.Expect(t, []string{"pruner", "picker"}, fight.Writers)
	logtest.Expect(t, model.OrNull(logtest.Site), fight.Site)
	logtest.Expect(t, int64(30), fight.Count)
}

func TestConflictsWithoutTimesClaimNoRate(t *testing.T) {
	found := analyseText(t, slices.Repeat([]string{quince.Rejection()}, 500)...)
	logtest.Expect(t, []string{"trees quince 0/500/0"}, logtest.Counts(found))
	logtest.Expect(t, []string{"conflict/unknown info>info"}, logtest.Incidents(found))
	logtest.Expect(t, nil, found.Incidents[0].PerMinute)
}

func TestOneBugOnManyObjectsIsOneProblem(t *testing.T) {
	log := &logtest.Log{}
	pod := log.Pod("pruner", 0)
	for i := range 50 {
		tree := logtest.Object{Kind: "Tree", Namespace: fmt.Sprint("row-", i%7), Name: fmt.Sprint("tree-", i)}
		fields := append(pod.Begin(0, tree), "error", tree.Rejection())
		switch {
		case i == 0:
			fields = append(fields, "stacktrace", "orchard.test/operator/internal/graft.Run\n\t/src/internal/graft/run.go:7")
		case i%2 == 0: // An unknown site must not split the problem.
			fields = append(fields, "stacktrace", "orchard.test/operator/internal/controller.Run\n\t/src/"+logtest.Site)
		}
		pod.Line(ms, "error", "Could not save", fields...)
	}

	found := logtest.Analyse(t, log)
	var sites []string
	for _, problem := range found.Problems {
		sites = append(sites, string(problem.Site))
	}
	slices.Sort(sites)
	logtest.Expect(t, []string{logtest.Site, "internal/graft/run.go:7"}, sites)
	logtest.Expect(t, int64(50), found.Problems[0].Objects+found.Problems[1].Objects)
}
