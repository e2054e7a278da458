package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/format"
	"github.com/loopwatch/loopwatch/internal/model"
)

// How much of each list a text report shows. JSON has it all.
const (
	mostProblems       = 20
	mostProblemObjects = 3
	mostWriters        = 4
	mostRows           = 10
)

// Text writes the report for a person: the verdict, the problems by harm, the harmless
// conflicts folded, the most repeated objects, and what could not be seen.
func Text(w io.Writer, r Report, screen Screen) error {
	p, d := newPage(screen), digestOf(r.Incidents)
	p.verdict(r, d)
	p.problems(d.problems)
	p.harmless(d.harmless)
	p.mostRepeated(r.Objects)
	p.sources(r.Sources)
	_, err := io.WriteString(w, p.text.String())
	return err
}

func (p *page) problems(problems []group) {
	for i, problem := range head(problems, mostProblems) {
		if i == 0 {
			p.heading("Problems, worst first")
		} else {
			p.gap()
		}
		p.problem(problem)
	}
	if len(problems) > mostProblems {
		p.gap()
		p.rest(margin, len(problems)-mostProblems, "lesser problem")
	}
}

func (p *page) problem(problem group) {
	worst, objects := problem.worst(), problem.byObject()
	subject := worst.Object.String()
	if len(objects) > 1 {
		subject = format.Plural(len(objects), "object")
	}
	name := typeName(worst.Type)
	p.badged(badgeOf(problem), strings.ToUpper(name[:1])+name[1:]+" on "+subject)
	p.note(plain, worst.Summary)
	if len(objects) == 1 {
		p.field("Count", amount(problem))
	} else {
		p.worstObjects(objects)
	}
	p.field("When", history(problem))
	p.field("Operator", who(worst.Operator, worst.Controller))
	if worst.Cause != model.CauseUnknown {
		p.field("Cause", words(worst.Cause))
	}
	p.field("Writers", format.List(worst.Writers, mostWriters))
	p.field("Code", string(worst.Site))
	p.field("Next", worst.Advice)
}

// field writes nothing for an empty value.
func (p *page) field(name, value string) {
	p.hang(faint, fmt.Sprintf("%s%-10s", margin, name), plain, value)
}

func (p *page) worstObjects(objects []group) {
	name := "Worst"
	for _, object := range head(objects, mostProblemObjects) {
		p.field(name, object.worst().Object.String()+": "+amount(object))
		name = ""
	}
	p.rest(margin+margin, len(objects)-mostProblemObjects, "more object")
}

func (p *page) harmless(owners []group) {
	if len(owners) == 0 {
		return
	}
	rows := [][]string{{"CONFLICTS", "OBJECTS", "OPERATOR OR CONTROLLER"}}
	for _, g := range head(owners, mostRows) {
		name := cmp.Or(owner(g.worst().Operator, g.worst().Controller), "(not named in the log)")
		rows = append(rows, []string{format.Count(g.count()), format.Count(len(g.byObject())), name})
	}
	p.heading("Harmless conflicts")
	p.table("  ", rows)
	p.rest("  ", len(owners)-mostRows, "more operator")
}

func (p *page) mostRepeated(objects []model.ObjectSummary) {
	if len(objects) == 0 {
		return
	}
	rows := [][]string{{"PASSES", "CONFLICTS", "FAILURES", "OBJECT"}}
	for _, o := range head(objects, mostRows) {
		rows = append(rows, []string{format.Count(o.Reconciles), format.Count(o.Conflicts), format.Count(o.Failures), o.String()})
	}
	p.heading("Most repeated objects")
	p.table("  ", rows)
	p.rest("  ", len(objects)-mostRows, "more object")
}

// rest owns up to the n items that a list left out, if any.
func (p *page) rest(indent string, n int, noun string) {
	if n > 0 {
		p.hang(plain, indent, faint, "and "+format.Plural(n, noun)+" (see --output json)")
	}
}

func head[T any](list []T, most int) []T { return list[:min(len(list), most)] }

// amount gives "1,797 passes at 20/s" for the incidents of one object.
func amount(g group) string {
	unit := "pass"
	if g.worst().Type == model.TypeConflict {
		unit = "conflict"
	}
	text := format.Plural(g.count(), unit)
	switch rate := g.worst().PerMinute; {
	case len(g) > 1:
		return text + " in " + format.Plural(len(g), "incident")
	case rate != nil:
		return text + " at " + format.Rate(*rate)
	default:
		return text
	}
}

// history tells when a problem went on, how bad it got and how it ended.
func history(problem group) string {
	parts := []string{when(problem.span())}
	if highest := problem.highest(); highest > problem.worst().CurrentSeverity {
		parts = append(parts, "reached "+highest.String())
	}
	switch {
	case problem.open():
	case slices.ContainsFunc(problem, func(i model.Incident) bool { return i.Ending != model.EndedRecovered }):
		parts = append(parts, "then its log fell silent")
	default:
		parts = append(parts, "then recovered")
	}
	return strings.TrimPrefix(strings.Join(parts, ", "), ", ")
}

// when gives as much of a span's dates and length as is known.
func when(first, last model.Time) string {
	span, length := format.Span(first, last), last.Sub(first)
	switch {
	case first == 0 || first.Dated() != last.Dated() || length < time.Second:
		return span
	case span == "":
		return format.Duration(length)
	default:
		return span + " (" + format.Duration(length) + ")"
	}
}

func who(operator, controller model.OrNull) string {
	switch {
	case controller == "" || controller == operator:
		return string(operator)
	case operator == "":
		return "controller " + string(controller)
	default:
		return string(operator) + ", controller " + string(controller)
	}
}

func typeName(t model.IncidentType) string {
	if t == model.TypeConflict {
		return "lasting conflict"
	}
	return words(t)
}

func words[S ~string](name S) string { return strings.ReplaceAll(string(name), "-", " ") }
