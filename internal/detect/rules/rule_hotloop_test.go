package rules_test

import (
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestHotLoop(t *testing.T) {
	run := func(step, until time.Duration) func(*logtest.Log, *logtest.Pod) {
		return func(_ *logtest.Log, pod *logtest.Pod) { passes(pod, step, 0, until) }
	}
	const open = "hot-loop/unknown warning>warning"
	runScenarios(t, []scenario{
		{name: "polling every five seconds is healthy", write: run(5*second, time.Hour), now: time.Hour},
		{name: "the refill rate itself is healthy", write: run(2*second, time.Hour), now: time.Hour},
		{name: "a burst of under 300 and under a minute is healthy", write: run(200*ms, 55*second), now: minute},
		{name: "300 within a minute are a loop at once", write: run(100*ms, 30*second), now: 30 * second, want: []string{open}},
		{name: "five a second opens after a minute", write: run(200*ms, 61*second), now: 61 * second, want: []string{open}},
		{name: "one a second has allowance left after 90 s", write: run(second, 90*second), now: 90 * second},
		{name: "one a second has none after 110 s", write: run(second, 110*second), now: 110 * second, want: []string{"hot-loop/short-interval warning>warning"}},
		{name: "open until two quiet minutes are over", write: run(100*ms, 2*minute), now: 4*minute - second, want: []string{open}},
		{
			name: "silent when the operator stops logging", write: run(100*ms, 2*minute), now: 4 * minute,
			want: []string{"hot-loop/unknown warning>silent"},
		},
		{
			name: "recovered when the object goes back to polling", now: 10 * minute,
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				passes(pod, 100*ms, 0, 2*minute)
				passes(pod, 10*second, 2*minute+10*second, 2*minute+15*second)
			},
			want: []string{"hot-loop/unknown warning>recovered"},
		},
		{
			name: "recovered when the operator logs on about other things", now: 10 * minute,
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				passes(pod, 100*ms, 0, 2*minute)
				pod.Line(3*minute, "info", "Renewed the lease")
			},
			want: []string{"hot-loop/unknown warning>recovered"},
		},
		{
			name: "two bursts are not a minute of looping", now: 2 * minute,
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				passes(pod, 50*ms, 0, 4*second)
				passes(pod, 50*ms, 70*second, 74*second)
			},
		},
		{
			name: "a burst every minute is a loop in the end", now: 4 * minute, want: []string{open},
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				logtest.Every(minute, 0, 4*minute, func(at time.Duration) { passes(pod, 50*ms, at, at+4*second) })
			},
		},
		{name: "not yet critical at nine minutes", write: run(200*ms, 9*minute+50*second), now: 10 * minute, want: []string{open}},
		{
			name: "five a second for ten minutes is critical", write: run(200*ms, 10*minute+second), now: 11 * minute,
			want: []string{"hot-loop/unknown critical>critical"},
		},
		{name: "four a second never is", write: run(250*ms, 15*minute), now: 15 * minute, want: []string{open}},
		{
			name: "a page becomes a ticket when the load eases", now: 15 * minute,
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				passes(pod, 200*ms, 0, 11*minute)
				passes(pod, second, 11*minute, 15*minute)
			},
			want: []string{"hot-loop/short-interval critical>warning"},
		},
		{
			name: "controllers do not share an allowance", now: 10 * minute,
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				for _, pod.Controller = range []string{"roots", "bark", "leaves", "fruit"} {
					passes(pod, 3*second, 0, 10*minute)
				}
			},
		},
		{
			name: "two looping controllers are one incident", now: 2 * minute, want: []string{open},
			write: func(log *logtest.Log, pod *logtest.Pod) {
				passes(pod, 100*ms, 0, 2*minute)
				passes(log.Pod("picker", 0), 100*ms, 0, 2*minute)
			},
		},
		{
			name: "a controller's own thresholds", write: run(second, 10*minute), now: 10 * minute,
			config: func(r *rules.Config) {
				own := r.Thresholds
				own.HotLoop.PerMinute = 90
				r.Controllers = map[string]*rules.Thresholds{"tree": &own}
			},
		},
		{
			name: "an ignored namespace", write: run(100*ms, 2*minute), now: 2 * minute,
			config: func(r *rules.Config) { r.Ignore = []rules.Ignore{{Namespace: "nor*", Kind: "trees"}} },
		},
		{
			name: "an ignore rule must match in every part", write: run(100*ms, 2*minute), now: 2 * minute, want: []string{open},
			config: func(r *rules.Config) { r.Ignore = []rules.Ignore{{Namespace: "north", Kind: "Hedge"}} },
		},
	})
}

func TestHotLoopCarriesItsFigures(t *testing.T) {
	log := &logtest.Log{}
	pod := log.Pod("pruner", 0)
	passes(pod, 10*second, 0, minute)
	passes(pod, 100*ms, 2*minute, 4*minute)

	loop := logtest.Analyse(t, log).Incidents[0]
	logtest.Expect(t, int64(1200), loop.Count)
	logtest.Expect(t, 600.0, *loop.PerMinute)
	logtest.Expect(t, logtest.At(2*minute), loop.FirstSeen)
	logtest.Expect(t, []string{"pruner:v1"}, loop.Images)
	logtest.Expect(t, 4, len(loop.Evidence))
}
