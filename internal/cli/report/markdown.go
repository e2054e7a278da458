package report

import (
	"io"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/detect/bugreport"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Markdown writes a bug report for each problem that did harm, worst first, or says why there is none.
func Markdown(w io.Writer, r Report) error {
	incidents := map[model.ID][]model.Incident{}
	for _, incident := range r.Incidents {
		incidents[incident.Problem] = append(incidents[incident.Problem], incident)
	}
	var reports []string
	for _, problem := range r.Problems {
		if problem.Severity > model.SeverityInfo {
			reports = append(reports, bugreport.Markdown(problem, incidents[problem.ID]))
		}
	}
	if len(reports) == 0 {
		reports = append(reports, noBug(r))
	}
	_, err := io.WriteString(w, strings.Join(reports, "\n---\n\n"))
	return err
}

func noBug(r Report) string {
	d := groupIncidents(r.Incidents)
	v := verdictOf(r, d)
	var items []string
	for _, g := range head(d.harmless, maxRows) {
		items = append(items, conflictsOf(g)+" "+otherWriters(g))
	}
	for _, g := range head(d.minor, maxRows) {
		items = append(items, minorProblem(g))
	}
	text := "# No bug to report\n\n" + bugreport.Prose(strings.Join(slices.Concat([]string{v.headline}, v.notes), " ")) + "\n"
	text += markdownList("Harmless", items)
	var unseen []string
	for _, source := range head(r.Sources, maxRows) {
		for _, gap := range source.Gaps {
			unseen = append(unseen, source.Name+": "+gap.Effect)
		}
	}
	text += markdownList("What could not be seen", append(unseen, head(d.missing(), maxMissing)...))
	return text + "\n" + bugreport.Prose(strings.Join(v.read, " ")) + "\n"
}

func markdownList(heading string, items []string) string {
	var list strings.Builder
	for _, item := range items {
		list.WriteString("- " + bugreport.Prose(item) + "\n")
	}
	return prefixed("\n## "+heading+"\n\n", list.String())
}
