package cli_test

import (
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/detect/verdict"
)

func TestManySkippedRecordsAreNotOK(t *testing.T) {
	const broken = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"a","stage":"ResponseComplete"}` + "\n"
	got := run(t, calm("east")+strings.Repeat(broken, 5), "--output", "json", "-").report(t)
	if len(got.Input.Damaged) != 1 || got.Verdict().State != verdict.Unknown {
		t.Errorf("got input %+v and verdict %+v", got.Input, got.Verdict())
	}
}
