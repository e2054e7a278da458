package report

import "github.com/loopwatch/loopwatch/internal/model"

// News tells of each open problem once while a scan runs, and again if it gets worse. The zero
// value is ready.
type News struct{ told map[model.ID]model.Severity }

// Since gives a headline for each problem of r that is new since the earlier calls. It tells of no
// more problems than a report lists.
func (n *News) Since(r Report, screen Screen) string {
	if n.told == nil {
		n.told = map[model.ID]model.Severity{}
	}
	p := newPage(screen)
	for _, problem := range groupIncidents(r.Incidents).open {
		worst := problem.worst()
		told, known := n.told[worst.Problem]
		if worst.CurrentSeverity > max(told, model.SeverityInfo) && (known || len(n.told) < maxProblems) {
			n.told[worst.Problem] = worst.CurrentSeverity
			p.badged(badgeOf(problem), headlineOf(problem))
		}
	}
	return p.text.String()
}
