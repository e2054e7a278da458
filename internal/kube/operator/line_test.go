package operator_test

import (
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/kube/operator"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestALineIsMaskedAndBounded(t *testing.T) {
	down := &model.Downtime{Since: logtest.At(0), Reason: "ErrImagePull: https://bot:hunter2@registry.test\x00 " + strings.Repeat("é", 1000)}
	got, err := operator.ReadLine(operator.Record{At: logtest.At(0), Namespace: "a", Workload: "b", OperatorStatus: model.OperatorStatus{Down: down}}.Line())
	if err != nil {
		t.Fatal(err)
	}
	if reason := got.Down.Reason; len(reason) > model.MaxError || strings.Contains(reason, "hunter2") || strings.Contains(reason, "\x00") {
		t.Errorf("got %q", reason)
	}
}

func TestAnIncompleteLineIsRefused(t *testing.T) {
	for _, text := range []string{
		`{"loopwatchOperator":`, `{"loopwatchOperator":{"namespace":"a","workload":"b"}}`, `{"loopwatchOperator":{"at":"2031-05-14T09:00:00Z"}}`,
		`{"loopwatchOperator":{"at":"2031-05-14T09:00:00Z","namespace":"a","workload":"b","down":{}}}`,
	} {
		if _, err := operator.ReadLine([]byte(text)); err == nil {
			t.Errorf("no error for %s", text)
		}
	}
}
