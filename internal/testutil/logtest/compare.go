package logtest

import (
	"cmp"
	"fmt"
	"slices"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Diff tells how two sets of findings differ, or nothing. It leaves out what may depend
// on arrival order: the ids that are given once, and which raw lines were kept.
func Diff(want, got model.Findings) string {
	return gocmp.Diff(sorted(want), sorted(got), cmpopts.EquateEmpty(),
		cmpopts.IgnoreFields(model.Incident{}, "ID", "Problem", "Evidence"),
		cmpopts.IgnoreFields(model.Problem{}, "ID", "Worst", "Summary", "Advice"))
}

func sorted(f model.Findings) model.Findings {
	return model.Findings{
		Objects: sortedBy(f.Objects, func(o model.ObjectSummary) string { return o.ID.String() }),
		Incidents: sortedBy(f.Incidents, func(i model.Incident) string {
			return fmt.Sprint(i.ObjectID, i.Type, i.FirstSeen)
		}),
		Problems: sortedBy(f.Problems, func(p model.Problem) string {
			return fmt.Sprint(p.Operator, p.Controller, p.Type, p.Cause, p.Site, p.FirstSeen, p.Count)
		}),
	}
}

func sortedBy[T any](items []T, key func(T) string) []T {
	return slices.SortedFunc(slices.Values(items), func(a, b T) int { return cmp.Compare(key(a), key(b)) })
}
