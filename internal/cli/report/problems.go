package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

func (p *page) problems(heading string, problems []group, records []model.Problem) {
	for i, problem := range head(problems, maxProblems) {
		if i == 0 {
			p.heading(heading)
		} else {
			p.gap()
		}
		p.problem(problem, imageHistory(problem, records))
	}
	if len(problems) > maxProblems {
		p.gap()
		p.omitted(margin, len(problems)-maxProblems, "lesser problem")
	}
}

func imageHistory(problem group, records []model.Problem) string {
	i := slices.IndexFunc(records, func(record model.Problem) bool { return record.ID == problem.worst().Problem })
	if i < 0 {
		return ""
	}
	return format.ImageHistory(records[i], format.Safe)
}

func headlineOf(problem group) string {
	worst, objects := problem.worst(), problem.byObject()
	subject := worst.Object.String()
	if len(objects) > 1 {
		subject = format.Plural(len(objects), "object")
	}
	headline := rules.Of(worst.Type).Headline(worst.Cause, subject)
	if over := len(slices.DeleteFunc(slices.Clone(objects), group.open)); over > 0 && problem.open() {
		headline += ", over on " + format.Count(over) + " of them"
	}
	return headline
}

// problem writes the worst incident in full, and lists the other objects by name.
func (p *page) problem(problem group, images string) {
	worst, objects := problem.worst(), problem.byObject()
	p.badged(badgeOf(problem), headlineOf(problem))
	p.note(plain, worst.Summary)
	if !problem.recovered() {
		p.writeLabelled(bold, label("Do first"), plain, worst.Advice)
	}
	p.field("Operator", strings.TrimPrefix(who(worst.Operator, worst.Controller)+prefixed(", at ", string(worst.Site)), ", "))
	p.field("When", whenAndHowItEnded(problem))
	p.field("Versions", images)
	if len(objects) > 1 {
		p.otherObjects(objects[1:])
	}
	if !namesWriters(*worst) {
		p.field("Writers", format.List(problem[:1].writers(), maxWriters))
	}
	if !problem.recovered() {
		p.fields("Observed", head(worst.Observed, maxObserved))
		p.omitted(margin+margin, len(worst.Observed)-maxObserved, "more fact")
	}
	p.fields("Inferred", worst.Inferred)
	p.field("Code fix", worst.Fix)
}

func label(name string) string { return fmt.Sprintf("%s%-10s", margin, name) }

// field writes nothing for an empty value.
func (p *page) field(name, value string) { p.writeLabelled(faint, label(name), plain, value) }

func (p *page) fields(name string, values []string) {
	for _, value := range values {
		p.field(name, value)
		name = ""
	}
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// namesWriters reports whether the incident's sentences name all its writers already.
func namesWriters(incident model.Incident) bool {
	said := incident.Summary + strings.Join(head(incident.Observed, maxObserved), " ")
	return !slices.ContainsFunc(incident.Writers, func(name string) bool {
		return !strings.Contains(said, name) && !strings.Contains(said, format.Writer(name))
	})
}

func (p *page) otherObjects(objects []group) {
	var lines []string
	for _, object := range head(objects, maxOtherObjects) {
		line := object.worst().Object.String() + prefixed(": ", amount(object))
		if !object.open() {
			line += " (ended)"
		}
		lines = append(lines, line)
	}
	p.fields("Also on", lines)
	p.omitted(margin+margin, len(objects)-maxOtherObjects, "more object")
}

// amount gives "1,797 passes at 20/s" for the incidents of one object.
func amount(g group) string {
	text := rules.Of(g.worst().Type).Amount(g.count())
	switch rate := g.worst().PerMinute; {
	case text == "":
		return ""
	case len(g) > 1:
		return text + " in " + format.Plural(len(g), "incident")
	case rate != nil:
		return text + " at " + format.Rate(*rate)
	default:
		return text
	}
}

// whenAndHowItEnded says when a problem happened, how severe it became and how it ended.
func whenAndHowItEnded(problem group) string {
	parts := []string{format.Period(problem.span())}
	if len(problem) > 1 && len(problem.byObject()) == 1 {
		parts = append(parts, format.Plural(len(problem), "incident"))
	}
	if highest := problem.highest(); highest > problem.worst().CurrentSeverity {
		parts = append(parts, "reached "+highest.String())
	}
	switch {
	case problem.recovered():
		parts = append(parts, "then recovered")
	case !problem.open():
		parts = append(parts, "then nothing more, with no sign of recovery")
	}
	return strings.TrimPrefix(strings.Join(parts, ", "), ", ")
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
