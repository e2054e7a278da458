package detect_test

import (
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestALineYearsAheadDoesNotMoveAFilesClock(t *testing.T) {
	log := &logtest.Log{}
	pod := log.Pod("pruner", 0)
	logtest.Every(200*ms, 0, 2*minute, func(at time.Duration) { pod.Succeed(at, quince) })
	pod.Fail(2*minute, logtest.Object{Kind: "Tree", Namespace: "north", Name: "medlar"}, "terminal error: no sap")
	pod.Begin(1000*24*time.Hour, quince)

	found := logtest.Analyse(t, log)
	logtest.Expect(t, []string{"hot-loop/unknown warning>warning"}, logtest.Incidents(found))
	logtest.Expect(t, []string{"Tree north/medlar 1/0/1", "Tree north/quince 601/0/0"}, logtest.Counts(found))
}
