package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

const (
	harmlessTitle = "Harmless"
	// unprovedTitle is for conflicts with no sign of what followed.
	unprovedTitle = "Not proved harmless"
)

// conflicts writes a section on what never rose above info.
func (p *page) conflicts(title string, byOperator, minor []group) {
	if len(byOperator)+len(minor) == 0 {
		return
	}
	p.heading(title)
	for _, g := range head(byOperator, maxRows) {
		p.writeLabelled(plain, "  ", plain, conflictsOf(g))
		p.writeLabelled(plain, "    ", faint, otherWriters(g))
	}
	p.omitted("  ", len(byOperator)-maxRows, "more operator")
	for _, g := range head(minor, maxRows) {
		p.writeLabelled(plain, "  ", plain, minorProblem(g))
	}
	p.omitted("  ", len(minor)-maxRows, "more problem")
}

// conflictsOf sums up one operator's harmless conflicts.
func conflictsOf(g group) string {
	subject := g.worst().Object.String()
	if objects := len(g.byObject()); objects > 1 {
		subject = format.Plural(objects, "object")
	}
	name := cmp.Or(owner(g.worst().Operator, g.worst().Controller), "An unnamed operator")
	return fmt.Sprintf("%s: %s on %s.", name, format.Plural(g.count(), "conflict"), subject)
}

// otherWriters says who won the conflicts, and whether that is inferred.
func otherWriters(g group) string {
	kinds := groupBy(g, otherWriter)
	var parts []string
	for _, kind := range kinds {
		part := otherWriter(kind.worst())
		if writers := kind.writers(); strings.HasSuffix(part, oneOf) {
			if len(writers) == 1 {
				part = strings.TrimSuffix(part, oneOf)
			}
			part += format.List(writers, maxWriters)
		}
		if len(kinds) > 1 {
			part += " (" + format.Plural(len(kind.byObject()), "object") + ")"
		}
		parts = append(parts, part)
	}
	return "Other writer: " + strings.Join(parts, "; ") + "."
}

// oneOf ends a phrase that the writers' names are to follow.
const oneOf = "one of "

func otherWriter(incident *model.Incident) string {
	qualifier := ""
	if len(incident.Inferred) > 0 {
		qualifier = "most likely "
	}
	switch {
	case incident.Cause == rules.CauseStaleCache:
		return qualifier + "itself"
	case incident.Cause == rules.CauseUnknown || len(incident.Writers) == 0:
		return "not known"
	default:
		return qualifier + oneOf
	}
}

func minorProblem(g group) string {
	if others := len(g.byObject()) - 1; others > 0 {
		return g.worst().Summary + " Likewise " + format.Plural(others, "other object") + "."
	}
	return g.worst().Summary
}

// writers gives the short names of all who wrote, each once.
func (g group) writers() []string {
	var names []string
	for _, incident := range g {
		for _, name := range incident.Writers {
			names = append(names, format.Writer(name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
