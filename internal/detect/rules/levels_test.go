package rules_test

import (
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestASuccessWithdrawsATentativeFailure(t *testing.T) {
	var scenarios []scenario
	open := []string{"error-loop/unknown warning>warning"}
	for _, c := range []struct {
		name, level, message, cause, closing string
		want                                 []string
	}{
		{"a debug failure", "debug", "Cannot water", dry, "", open},
		{"a debug failure and the framework's closing line", "debug", "Cannot water", dry, "Reconcile successful", open},
		{"a debug failure and a success", "debug", "Cannot water", dry, "Successfully reconciled", nil},
		{"a remark at the error level", "error", "The bark is rough", "", "", open},
		{"a remark and a success", "error", "The bark is rough", "", "Successfully reconciled", nil},
		{"an error and a success", "error", "Cannot water", dry, "Successfully reconciled", open},
	} {
		for ids, noIDs := range map[string]bool{" with ids": false, " without ids": true} {
			scenarios = append(scenarios, scenario{name: c.name + ids, now: 20 * minute, want: c.want, write: func(_ *logtest.Log, pod *logtest.Pod) {
				pod.NoIDs = noIDs
				logtest.Every(minute, 0, 20*minute, func(at time.Duration) {
					fields := pod.Begin(at, quince)
					pod.Line(at+ms, c.level, c.message, append(fields, "error", c.cause)...)
					if c.closing != "" {
						pod.Line(at+2*ms, "info", c.closing, fields...)
					}
				})
			}})
		}
	}
	runScenarios(t, scenarios)
}

func TestConflictsOnAnElectionLockAreHarmless(t *testing.T) {
	const lost = `Operation cannot be fulfilled on configmaps "pruner": the object has been modified`
	every := func(message string, fields ...string) func(*logtest.Log, *logtest.Pod) {
		return func(_ *logtest.Log, pod *logtest.Pod) {
			logtest.Every(20*second, 0, 10*minute, func(at time.Duration) { pod.Line(at, "error", message+": "+lost, fields...) })
		}
	}
	harmless := []string{"conflict/unknown info>info"}
	runScenarios(t, []scenario{
		{name: "by its words", write: every("Failed to update lock optimistically"), now: 10 * minute, want: harmless},
		{name: "by its caller", write: every("Not saved", "caller", "leaderelection/leaderelection.go:12"), now: 10 * minute, want: harmless},
		{name: "another ConfigMap", write: every("Not saved"), now: 10 * minute, want: []string{"conflict/unknown warning>warning"}},
	})
}
