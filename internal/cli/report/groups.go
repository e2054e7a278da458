package report

import (
	"cmp"
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/detect/verdict"
	"github.com/loopwatch/loopwatch/internal/model"
)

// group holds incidents that are reported together, worst first. It is never empty.
type group []*model.Incident

// sections holds the incidents as the report arranges them.
type sections struct {
	// open and ended hold what did harm, a group for each problem, worst first.
	open, ended []group
	// harmless and unproved hold the other conflicts, a group for each operator, largest first.
	// Only the harmless ones were seen to be retried.
	harmless, unproved []group
	// minor holds the rest, which never rose above info, a group for each problem.
	minor []group
}

func groupIncidents(incidents []model.Incident) sections {
	all := make(group, len(incidents))
	for i := range incidents {
		all[i] = &incidents[i]
	}
	slices.SortFunc(all, func(a, b *model.Incident) int { return model.ByHarm(*a, *b) })
	var harmful, harmless, unproved, minor group
	for _, incident := range all {
		switch {
		case incident.Severity > model.SeverityInfo:
			harmful = append(harmful, incident)
		case verdict.Unproved(*incident):
			unproved = append(unproved, incident)
		case incident.Type == rules.TypeConflict:
			harmless = append(harmless, incident)
		default:
			minor = append(minor, incident)
		}
	}
	problem := func(i *model.Incident) model.ID { return i.Problem }
	d := sections{harmless: byOperator(harmless), unproved: byOperator(unproved), minor: groupBy(minor, problem)}
	for _, g := range groupBy(harmful, problem) {
		if g.open() {
			d.open = append(d.open, g)
		} else {
			d.ended = append(d.ended, g)
		}
	}
	return d
}

func byOperator(incidents group) []group {
	groups := groupBy(incidents, func(i *model.Incident) string { return owner(i.Operator, i.Controller) })
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(b.count(), a.count()) })
	return groups
}

// missing returns each sentence about missing evidence once, those of the worst incidents first.
func (d sections) missing() []string {
	var sentences []string
	said := map[string]bool{}
	for _, incident := range slices.Concat(slices.Concat(d.open, d.ended, d.minor, d.unproved, d.harmless)...) {
		for _, sentence := range incident.Missing {
			if !said[sentence] {
				said[sentence], sentences = true, append(sentences, sentence)
			}
		}
	}
	return sentences
}

// groupBy keeps the order within each group, and orders groups by their first incident.
func groupBy[K comparable](incidents group, key func(*model.Incident) K) []group {
	var groups []group
	index := map[K]int{}
	for _, incident := range incidents {
		k := key(incident)
		if _, seen := index[k]; !seen {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], incident)
	}
	return groups
}

// owner is the operator, else the controller, else nothing.
func owner(operator, controller model.OrNull) string { return string(cmp.Or(operator, controller)) }

func (g group) worst() *model.Incident { return g[0] }

func (g group) open() bool {
	return slices.ContainsFunc(g, func(i *model.Incident) bool { return i.State == model.StateOpen })
}

// recovered reports whether evidence, and not silence, ended every incident.
func (g group) recovered() bool {
	return !slices.ContainsFunc(g, func(i *model.Incident) bool { return i.Ending != model.EndedRecovered })
}

func (g group) byObject() []group {
	return groupBy(g, func(i *model.Incident) model.Object { return i.Object })
}

func (g group) count() (sum int64) {
	for _, incident := range g {
		sum += incident.Count
	}
	return sum
}

// highest is the highest severity that any of the incidents reached.
func (g group) highest() (severity model.Severity) {
	for _, incident := range g {
		severity = max(severity, incident.Severity)
	}
	return severity
}

func (g group) span() (first, last model.Time) {
	first, last = g[0].FirstSeen, g[0].LastSeen
	for _, incident := range g {
		first, last = min(first, incident.FirstSeen), max(last, incident.LastSeen)
	}
	return first, last
}
