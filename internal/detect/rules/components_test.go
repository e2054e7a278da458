package rules_test

import (
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestTheControllerManagersLogOfARollout(t *testing.T) {
	const (
		terminating = `pods "db-0" is forbidden: unable to create new content in namespace north because it is being terminated`
		lagging     = "EndpointSlice informer cache is out of date"
	)
	db := logtest.Object{Kind: "StatefulSet", Namespace: "north", Name: "db"}
	failing := func(operator string, object logtest.Object, step time.Duration, cause string) func(*logtest.Log, *logtest.Pod) {
		return func(log *logtest.Log, _ *logtest.Pod) {
			pod := log.Pod(operator, 0)
			logtest.Every(step, 0, 5*minute, func(at time.Duration) { pod.Fail(at, object, cause) })
		}
	}
	const manager, now = "kube-controller-manager", 5 * minute
	loop := []string{"error-loop/unknown warning>warning"}
	runScenarios(t, []scenario{
		{name: "its cache lags", write: failing(manager, db, second, lagging), now: now},
		{name: "the namespace is being deleted", now: now, write: func(log *logtest.Log, _ *logtest.Pod) {
			pod := log.Pod(manager, 0)
			logtest.Every(minute, 0, now, func(at time.Duration) {
				pod.Line(at, "error", "Unhandled Error", "err", "error syncing StatefulSet north/db, requeuing: "+terminating)
			})
		}},
		{name: "it runs for every pod", now: now, write: func(log *logtest.Log, _ *logtest.Pod) {
			pod := log.Pod(manager, 0)
			logtest.Every(second, 0, now, func(at time.Duration) { pod.Succeed(at, db) })
		}},
		{name: "which an operator must not keep trying", write: failing("picker", quince, minute, terminating), now: now, want: loop},
		{name: "its other errors count", write: failing(manager, db, minute, "exceeded quota: pods"), now: now, want: loop},
		{name: "it loses writes", write: failing(manager, db, 20*second, db.Rejection()), now: now, want: []string{"conflict/unknown info>info"}},
		{name: "which an operator should not", write: failing("picker", db, 20*second, db.Rejection()), now: now, want: []string{"conflict/unknown warning>warning"}},
	})
}
