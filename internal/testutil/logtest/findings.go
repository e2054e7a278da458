package logtest

import (
	"fmt"
	"slices"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Analyse returns what the command line would find in a log.
func Analyse(t T, log *Log) model.Findings {
	t.Helper()
	return detect.Analyse("test", []model.Batch{Parse(t, log.Body())}, rules.Defaults())
}

// Incidents gives each incident as "type/cause highest>current". One that has ended has its
// ending in place of the current severity.
func Incidents(found model.Findings) (lines []string) {
	for _, i := range found.Incidents {
		lines = append(lines, fmt.Sprintf("%s/%s %s>%s%s", i.Type, i.Cause, i.Severity, i.CurrentSeverity, i.Ending))
	}
	return lines
}

// Counts gives each object as "Kind namespace/name reconciles/conflicts/failures".
func Counts(found model.Findings) (lines []string) {
	for _, o := range found.Objects {
		lines = append(lines, fmt.Sprintf("%s %d/%d/%d", o.Object, o.Reconciles, o.Conflicts, o.Failures))
	}
	slices.Sort(lines)
	return lines
}

// Expect fails the test, and lets it go on, if two values differ. Nil equals empty.
func Expect[V any](t T, want, got V) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
