package rules_test

import (
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestIgnoreByTypeAndError(t *testing.T) {
	log := &logtest.Log{}
	pod := log.Pod("pruner", 0)
	logtest.Every(20*second, 0, 5*minute, func(at time.Duration) { pod.Fail(at, quince, "shed [north/a] is locked today") })
	for rule, hidden := range map[rules.Ignore]int{
		{Name: "quince"}:                      1,
		{Type: "error-loop"}:                  1,
		{Type: "stalled"}:                     0,
		{Error: "[north/a] is locked"}:        1,
		{Error: "shed * locked"}:              1,
		{Error: "locked*shed"}:                0,
		{Error: "locked", Type: "hot-loop"}:   0,
		{Error: "locked", Namespace: "south"}: 0,
	} {
		t.Run(rule.String(), func(t *testing.T) {
			config := rules.Defaults()
			config.Ignore = []rules.Ignore{rule}
			found := detect.Analyse("test", []model.Batch{logtest.Parse(t, log.Body())}, config)
			logtest.Expect(t, 1-hidden, len(found.Incidents))
			logtest.Expect(t, 1-hidden, len(found.InDoubt))
			logtest.Expect(t, hidden, found.Ignored[0].Incidents)
			logtest.Expect(t, int64(15), found.Objects[0].Failures)
		})
	}
}
