package report

import (
	"cmp"
	"io"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// How much of each list a text report shows. JSON has it all.
const (
	maxProblems     = 20
	maxOtherObjects = 3
	maxObserved     = 5
	maxWriters      = 4
	maxMissing      = 5
	maxRows         = 10
)

// Text writes the report for a person: the verdict, the problems by harm, a summary of what is
// harmless, the busiest objects, and what could not be seen.
func Text(w io.Writer, r Report, screen Screen) error {
	p, d := newPage(screen), groupIncidents(r.Incidents)
	h := headingOf(r, d)
	unseen := h.deferUnseen(r, d)
	p.verdict(h)
	p.problems("Open, worst first", d.open, r.Problems)
	p.problems("Ended", d.ended, r.Problems)
	p.bullets(unseenTitle, unseen)
	p.conflicts(unprovedTitle, d.unproved, nil)
	p.conflicts(harmlessTitle, d.harmless, d.minor)
	p.bullets(ignoredTitle, ignoredItems(r.Ignored))
	p.mostRepeated(r.Objects)
	p.watchedWrites(r.MostWritten)
	p.mostWritten(r.Objects)
	p.missing(d.missing())
	p.sources(r.Sources)
	_, err := io.WriteString(w, p.text.String())
	return err
}

func (p *page) mostRepeated(objects []model.ObjectSummary) {
	objects = slices.DeleteFunc(slices.Clone(objects), func(o model.ObjectSummary) bool { return o.Reconciles+o.Conflicts == 0 })
	if len(objects) == 0 {
		return
	}
	// If no pass was logged at all, the counts are unknown, not zero.
	logged := passes(objects) > 0
	figure := func(n int64) string {
		if n == 0 && !logged {
			return "-"
		}
		return format.Count(n)
	}
	rows := [][]string{{"PASSES", "CONFLICTS", "FAILURES", "OBJECT"}}
	for _, o := range head(objects, maxRows) {
		rows = append(rows, []string{figure(o.Reconciles), format.Count(o.Conflicts), figure(o.Failures), o.String()})
	}
	p.heading("Most repeated objects")
	p.table("  ", rows)
	p.omitted("  ", len(objects)-maxRows, "more object")
}

// mostWritten lists the objects that were written most often. Only an audit log shows writes.
func (p *page) mostWritten(objects []model.ObjectSummary) {
	const most = 5
	objects = slices.DeleteFunc(slices.Clone(objects), func(o model.ObjectSummary) bool { return o.Writes == 0 })
	if len(objects) == 0 {
		return
	}
	slices.SortStableFunc(objects, func(a, b model.ObjectSummary) int { return cmp.Compare(b.Writes, a.Writes) })
	rows := [][]string{{"WRITES", "OBJECT"}}
	for _, o := range head(objects, most) {
		rows = append(rows, []string{format.Count(o.Writes), o.String()})
	}
	p.heading("Most written objects, by the audit log")
	p.table("  ", rows)
	p.omitted("  ", len(objects)-most, "more object")
}

func (p *page) bullets(title string, sentences []string) {
	if len(sentences) == 0 {
		return
	}
	p.heading(title)
	for _, sentence := range sentences {
		p.writeLabelled(plain, "  - ", plain, sentence)
	}
}

func (p *page) missing(sentences []string) {
	p.bullets("What would settle the rest", head(sentences, maxMissing))
	p.omitted("  ", len(sentences)-maxMissing, "more question")
}

// omitted says that a list left out n items, if n is positive.
func (p *page) omitted(indent string, n int, noun string) {
	if n > 0 {
		p.writeLabelled(plain, indent, faint, "and "+format.Plural(n, noun)+" (see --output json)")
	}
}

func head[T any](list []T, most int) []T { return list[:min(len(list), most)] }
