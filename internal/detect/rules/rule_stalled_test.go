package rules_test

import (
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

const (
	gaveUp = "terminal error: " + dry
	day    = 24 * time.Hour
)

var sap = logtest.Object{Kind: "Secret", Namespace: "north", Name: "sap"}

func TestStalled(t *testing.T) {
	after := func(more func(*logtest.Log, *logtest.Pod)) func(*logtest.Log, *logtest.Pod) {
		return func(log *logtest.Log, pod *logtest.Pod) {
			pod.Fail(0, quince, gaveUp)
			more(log, pod)
		}
	}
	alone := after(func(*logtest.Log, *logtest.Pod) {})
	succeeds := func(at time.Duration) func(*logtest.Log, *logtest.Pod) {
		return after(func(_ *logtest.Log, pod *logtest.Pod) { pod.Succeed(at, quince) })
	}
	terminal := logtest.Condition("ACME.Terminal=True", 0, dry)
	open, recovered := []string{"stalled/unknown warning>warning"}, []string{"stalled/unknown warning>recovered"}
	runScenarios(t, []scenario{
		{name: "not within the minute", write: alone, now: 59 * second},
		{name: "the last word for a minute", write: alone, now: 61 * second, want: open},
		{name: "it stands for days", write: alone, now: 6 * day, want: open},
		{name: "and ends silent after seven", write: alone, now: 8 * day, want: []string{"stalled/unknown warning>silent"}},
		{name: "a prompt retry is no stall", write: succeeds(30 * second), now: 5 * minute},
		{name: "a late success ends it", write: succeeds(2 * minute), now: 5 * minute, want: recovered},
		{
			name: "failing again after a restart is the same stall", now: 9 * minute, want: open,
			write: after(func(log *logtest.Log, _ *logtest.Pod) {
				restarted := log.Pod("pruner", 1)
				failures(restarted, 20*second, 3*minute, 6*minute, dry)
				restarted.Fail(6*minute, quince, gaveUp)
			}),
		},
		{
			name: "the failures before it are its story", now: 9 * minute, want: open,
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				failures(pod, 20*second, 0, 3*minute, dry)
				pod.Fail(3*minute, quince, gaveUp)
			},
		},
		{
			name: "an object that is gone is not stalled", now: 5 * minute,
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				pod.Fail(0, quince, `terminal error: trees.orchard.test "quince" not found`)
			},
		},
		{
			name: "a Secret of its name is not the object", now: 5 * minute, want: []string{"stalled/missing-dependency warning>warning"},
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				pod.Fail(0, quince, `terminal error: Secret "quince" not found`)
			},
		},
		{
			name: "deletion ends it", now: 5 * minute, want: recovered,
			write: after(func(log *logtest.Log, _ *logtest.Pod) { log.Client("mower").Delete(2*minute, quince) }),
		},
		{
			name: "only a trace line's error tells of it", now: 5 * minute, want: open,
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				pod.Line(ms, "debug", "<< plant", append(pod.Begin(0, quince), "error", "tree is in terminal condition")...)
			},
		},
		{name: "a condition is enough", now: second, want: open, write: func(log *logtest.Log, _ *logtest.Pod) { log.Status(quince, terminal) }},
		{
			name: "the log and the condition are one stall", now: 30 * day, want: open,
			write: after(func(log *logtest.Log, _ *logtest.Pod) { log.Status(quince, terminal) }),
		},
		{
			name: "a pass that ends well as it stalls does not undo it", now: 5 * minute, want: open,
			write: func(log *logtest.Log, pod *logtest.Pod) {
				passes(pod, minute, 0, 5*minute)
				log.Status(quince, terminal)
			},
		},
		{
			name: "a stream of changes counts by its last", now: second,
			write: func(log *logtest.Log, _ *logtest.Pod) {
				log.Status(quince, terminal)
				log.Status(quince, logtest.Condition("ACME.Terminal=False", 0, ""))
			},
		},
	})
}

func TestStallSaysThatTheSecretExistsByNow(t *testing.T) {
	for name, stall := range map[string]func(*logtest.Log){
		"named in the log": func(log *logtest.Log) {
			log.Pod("pruner", 0).Fail(0, quince, `terminal error: read sap: Secret "sap" not found`)
		},
		"named only in the spec": func(log *logtest.Log) {
			log.Snapshot(quince, model.Snapshot{
				Conditions: []model.Condition{logtest.Condition("Terminal=True", 0, "the secret not found")},
				SecretRefs: []model.SecretRef{{Name: "sap"}},
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			log := &logtest.Log{}
			stall(log)
			log.Client("mower").Create(2*minute, logtest.Object{Kind: "Secret", Namespace: "south", Name: "sap"})
			before := logtest.Analyse(t, log).Incidents[0]
			logtest.Expect(t, rules.CauseMissingDependency, before.Cause)
			logtest.Expect(t, "Secret north/sap", before.Related.String())
			logtest.Expect(t, false, strings.Contains(before.Summary, "exists by now"))

			log.Client("mower").Create(3*minute, sap)
			logtest.Expect(t, "Tree north/quince stalled on the missing Secret north/sap, which exists by now, and was never retried.",
				logtest.Analyse(t, log).Incidents[0].Summary)

			log.Client("mower").Delete(4*minute, sap)
			logtest.Expect(t, before.Summary, logtest.Analyse(t, log).Incidents[0].Summary)
		})
	}
}

func TestStallQuotesTheConditionThatTheLogPointsAt(t *testing.T) {
	log := &logtest.Log{}
	log.Pod("pruner", 0).Fail(0, quince, "tree is in terminal condition")
	log.Status(quince, logtest.Condition("Terminal=True", 0, dry))
	logtest.Expect(t, model.OrNull(dry), logtest.Analyse(t, log).Incidents[0].Error)
}
