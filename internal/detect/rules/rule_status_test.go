package rules_test

import (
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

type writer = func(*logtest.Log, *logtest.Pod)

func withStatus(write writer, conditions ...model.Condition) writer {
	return func(log *logtest.Log, pod *logtest.Pod) {
		write(log, pod)
		log.Status(quince, conditions...)
	}
}

func TestStaleStatus(t *testing.T) {
	var (
		healthy  = func(_ *logtest.Log, pod *logtest.Pod) { passes(pod, minute, 0, 5*minute) }
		failing  = func(_ *logtest.Log, pod *logtest.Pod) { failures(pod, minute, 0, 5*minute, dry) }
		failOnce = func(_ *logtest.Log, pod *logtest.Pod) { pod.Fail(0, quince, "water: "+dry) }
		healed   = func(log *logtest.Log, pod *logtest.Pod) { failOnce(log, pod); pod.Succeed(second, quince) }
		quietly  = func(log *logtest.Log, pod *logtest.Pod) {
			failOnce(log, pod)
			pod.Begin(second, quince)
			pod.Begin(minute, quince)
		}
	)
	returnsNil := func(_ *logtest.Log, pod *logtest.Pod) {
		pod.Line(ms, "debug", "Reconcile successful", pod.Begin(0, quince)...)
	}
	generations := func(observed int64, edited time.Duration) writer {
		return func(log *logtest.Log, pod *logtest.Pod) {
			healthy(log, pod)
			log.Snapshot(quince, model.Snapshot{Generation: 2, ObservedGeneration: observed, Managers: []model.Manager{
				{Name: "kubectl", Time: logtest.At(edited)}, {Name: "pruner", Status: true, Time: logtest.At(0)},
			}})
		}
	}
	c := logtest.Condition
	stale, looping := []string{"status-mismatch/stale warning>warning"}, []string{"error-loop/unknown warning>warning"}
	scenarios := []scenario{
		{name: "it quotes an error that is no longer hit", write: withStatus(quietly, c("Synced=False", 0, dry)), want: stale},
		{
			name: "its error is logged in the same tick as the retry", want: stale,
			write: withStatus(func(_ *logtest.Log, pod *logtest.Pod) {
				failed, retry := pod.Begin(0, quince), pod.Begin(ms, quince)
				pod.Line(ms, "error", "Reconciler error", append(failed, "error", dry)...)
				pod.Line(2*ms, "info", "Successfully reconciled", retry...)
			}, c("Synced=False", 0, dry)),
		},
		{name: "it says failed after a logged success", write: withStatus(healthy, c("Ready=False", -minute, "failed to prune")), want: stale},
		{name: "the pass that reported the failure logged a success too", write: withStatus(healthy, c("Ready=False", minute, "failed to prune"))},
		{name: "the framework's success only means that no error was returned", write: withStatus(returnsNil, c("Ready=False", -minute, "failed to prune"))},
		{name: "the workload is down, and the passes are fine again", write: withStatus(healed, c("Ready=False", 0, "0 of 3 replicas are up"))},
		{name: "a failure condition stays true", write: withStatus(healed, c("Failed=True", 0, "")), want: stale},
		{name: "it was written in the second after the error", write: withStatus(healed, c("Failed=True", second, "")), want: stale},
		{name: "a terminal condition outlives its error", write: withStatus(healed, c("Stalled=True", 0, dry)), want: stale},
		{name: "it is merely waiting", write: withStatus(healed, c("Ready=False", 0, "Waiting for 3 saplings"))},
		{name: "it is not ready, and nothing ever failed", write: withStatus(healthy, c("Ready=False", 0, "2 of 3 saplings"))},
		{name: "passes that claim nothing prove nothing", write: withStatus(quietly, c("Ready=False", 0, "failed to prune"))},
		{name: "status is newer than the log", write: withStatus(healed, c("Synced=False", 2*minute, dry))},
		{name: "status agrees with a success", write: withStatus(healed, c("Synced=True", second, ""))},
		{name: "status agrees with a failure", write: withStatus(failing, c("Synced=False", 0, dry)), want: looping},
		{name: "it says fine while passes fail", write: withStatus(failing, c("Synced=True", -minute, "")), want: append(looping, stale...)},
		{name: "ready but not synced is honest", write: withStatus(failing, c("Ready=True", -minute, ""), c("Synced=False", 0, dry)), want: looping},
		{name: "available is not about passes", write: withStatus(failing, c("Available=True", -minute, "")), want: looping},
		{name: "one failure may have healed without a word", write: withStatus(failOnce, c("Ready=True", -minute, ""))},
		{name: "it is about an earlier spec", write: generations(1, minute), want: stale},
		{name: "the spec has only just changed", write: generations(1, 4*minute)},
		{name: "it is about this spec", write: generations(2, minute)},
	}
	for i := range scenarios {
		scenarios[i].now = 5 * minute
	}
	runScenarios(t, scenarios)
}

func TestContradictoryStatus(t *testing.T) {
	const (
		wrong = `{"created":false,"conditions":[{"type":"Created","status":"True"}]}`
		right = `{"created":true,"conditions":[{"type":"Created","status":"True"}]}`
		bare  = `{"conditions":[{"type":"Ready","status":"False"}]}`
	)
	type request struct {
		at       time.Duration
		status   string
		rejected bool
	}
	audited := func(requests ...request) writer {
		return func(_ *logtest.Log, pod *logtest.Pod) {
			client := pod.Client()
			client.Subresource = "status"
			for _, r := range requests {
				if client.Status = r.status; r.rejected {
					client.Lose(r.at, quince)
				} else {
					client.Update(r.at, quince)
				}
			}
		}
	}
	flagged := func(value bool, condition model.Condition) writer {
		return func(log *logtest.Log, _ *logtest.Pod) {
			log.Snapshot(quince, model.Snapshot{Flags: []model.Flag{{Name: "ready", Value: value}}, Conditions: []model.Condition{condition}})
		}
	}
	c, open := logtest.Condition, []string{"status-mismatch/contradictory warning>warning"}
	const harmless = "conflict/stale-cache info>info"
	lost := []string{"status-mismatch/lost-write warning>warning", harmless}
	runScenarios(t, []scenario{
		{name: "false beside True", write: flagged(false, c("Ready=True", 0, "")), want: open},
		{name: "true beside False", write: flagged(true, c("Ready=False", 0, "")), want: open},
		{name: "a flag that latches while its condition waits", write: flagged(true, c("Ready=False", 0, "Scaling up"))},
		{name: "a flag about something else", write: flagged(false, c("Ripe=True", 0, ""))},
		{name: "a write may be the first of two", write: audited(request{0, wrong, false}), now: 29 * second},
		{name: "and was", write: audited(request{0, wrong, false}, request{second, right, false}), now: minute},
		{name: "or was not", write: audited(request{0, wrong, false}), now: minute, want: open},
		{
			name: "a later write mends it", write: audited(request{0, wrong, false}, request{2 * minute, right, false}), now: 3 * minute,
			want: []string{"status-mismatch/contradictory warning>recovered"},
		},
		{name: "the mending write was lost", write: audited(request{0, wrong, false}, request{second, right, true}), now: minute, want: lost},
		{
			name: "good news was lost", now: minute, want: lost,
			write: withStatus(audited(request{0, bare, false}, request{second, `{"conditions":[{"type":"Ready","status":"True"}]}`, true}),
				model.Condition{Type: "Ready", Status: "False"}),
		},
		{
			name: "old news is well lost", now: minute, want: []string{harmless},
			write: withStatus(audited(request{0, right, false}, request{second, bare, true}), c("Ready=True", 0, "")),
		},
		{
			name: "a conflict over a finalizer is not the cause", now: minute, want: append(open, harmless),
			write: func(log *logtest.Log, pod *logtest.Pod) {
				races(pod, second, 0, second)
				flagged(false, c("Ready=True", 0, ""))(log, pod)
			},
		},
	})
}
