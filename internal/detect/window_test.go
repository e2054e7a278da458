package detect_test

import (
	"testing"

	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestALineYearsAheadDoesNotMoveAFilesClock(t *testing.T) {
	log := &logtest.Log{}
	pod := log.Pod("pruner", 0)
	passes(pod, 200*ms, 0, 2*minute)
	pod.Fail(2*minute, logtest.Object{Kind: "Tree", Namespace: "north", Name: "medlar"}, gaveUp)
	pod.Begin(1000*day, quince)

	found := analyse(t, log)
	expect(t, []string{"hot-loop/unknown warning>warning"}, verdicts(found))
	expect(t, []string{"Tree north/medlar 1/0/1", "Tree north/quince 601/0/0"}, counts(found))
}
