package rules_test

import (
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestHowLongAFailedLastPassStands(t *testing.T) {
	pear := logtest.Object{Kind: "Tree", Namespace: "north", Name: "pear"}
	fails := func(pod *logtest.Pod) {
		pod.Line(0, "error", "Reconciler error", "controller", "tree", "namespace", "north", "name", "quince", "reconcileID", "a1", "error", dry)
	}
	for name, test := range map[string]struct {
		write func(*logtest.Pod)
		want  time.Duration
	}{
		"a log of failures only": {fails, 17 * minute},
		"a log that shows other objects' clean passes": {func(pod *logtest.Pod) {
			fails(pod)
			pod.Succeed(minute, pear)
		}, 24 * time.Hour},
		"a retry that does not end as clean passes do": {func(pod *logtest.Pod) {
			pod.Succeed(-minute, quince)
			fails(pod)
			pod.Begin(second, quince)
		}, 24 * time.Hour},
		"another program": {func(pod *logtest.Pod) { pod.Line(0, "error", "error syncing folder north/quince: "+dry) }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			log := &logtest.Log{}
			test.write(log.Pod("pruner", 0))
			var got time.Duration
			for _, object := range logtest.Analyse(t, log).InDoubt {
				got = object.LastFailure.Until.Sub(object.LastFailure.At)
			}
			logtest.Expect(t, test.want, got)
		})
	}
}
