package report

import (
	"io"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/detect/bugreport"
	"github.com/loopwatch/loopwatch/internal/detect/verdict"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Markdown writes a bug report for each problem that did harm, worst first, and then the
// verdict. With no such problem, it says why there is none.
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
	d := groupIncidents(r.Incidents)
	h := headingOf(r, d)
	summary := bugreport.Prose(strings.Join(slices.Concat([]string{h.Summary}, h.notes), " ")) + "\n"
	if len(reports) == 0 {
		reports = append(reports, noBug(r, d, h, summary))
	} else {
		reports = append(reports, "**Verdict:** "+summary)
	}
	_, err := io.WriteString(w, strings.Join(reports, "\n---\n\n")+markdownList(ignoredTitle, ignoredItems(r.Ignored))+markdownWrites(r.MostWritten))
	return err
}

func conflictItems(groups []group) (items []string) {
	for _, g := range head(groups, maxRows) {
		items = append(items, conflictsOf(g)+" "+otherWriters(g))
	}
	return items
}

func noBug(r Report, d sections, h heading, summary string) string {
	harmless := conflictItems(d.harmless)
	for _, g := range head(d.minor, maxRows) {
		harmless = append(harmless, minorProblem(g))
	}
	text := "# No bug to report"
	if h.State == verdict.Unknown {
		text += " so far"
	}
	text += "\n\n" + summary + markdownList(unprovedTitle, conflictItems(d.unproved)) + markdownList(harmlessTitle, harmless)
	var unseen []string
	for _, source := range head(r.Sources, maxRows) {
		for _, gap := range source.Gaps {
			unseen = append(unseen, source.Name+": "+gap.Effect)
		}
	}
	text += markdownList("What could not be seen", append(unseen, head(d.missing(), maxMissing)...))
	return text + "\n" + bugreport.Prose(strings.Join(h.read, " ")) + "\n"
}

func markdownList(heading string, items []string) string {
	var list strings.Builder
	for _, item := range items {
		list.WriteString("- " + bugreport.Prose(item) + "\n")
	}
	return prefixed("\n## "+heading+"\n\n", list.String())
}
