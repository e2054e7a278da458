// Package bugreport writes a problem as Markdown for the tracker of the operator that has it.
package bugreport

import (
	"path"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// maxListed bounds the lists of objects, images and writers.
const maxListed = 10

// Markdown reports a problem. The incidents are all of its own or the worst few, in any
// order; the facts and the evidence are those of the worst.
func Markdown(problem model.Problem, incidents []model.Incident) string {
	incidents = slices.SortedFunc(slices.Values(incidents), model.ByHarm)
	worst := model.Incident{Summary: problem.Summary}
	if len(incidents) > 0 {
		worst = incidents[0]
	}
	var d document
	d.add("# " + Prose(title(problem, worst)))
	d.section("What happened", Prose(worst.Summary), facts(problem, worst, incidents))
	d.section("Objects", objects(problem, incidents))
	scope := ""
	if problem.Objects > 1 && len(worst.Observed) > 0 {
		scope = "On " + code(worst.Object.String()) + ":"
	}
	d.section("Observed", scope, bullets(each(worst.Observed, Prose)...))
	d.section("Inferred", bullets(each(worst.Inferred, Prose)...))
	d.section("What would settle it", bullets(each(worst.Missing, Prose)...))
	d.section("Evidence", evidence(worst)...)
	d.section("Suggested fix", Prose(worst.Fix))
	d.add("Written by loopwatch, which has not seen the operator's code.")
	return d.String()
}

func title(problem model.Problem, worst model.Incident) string {
	subject := worst.Object.String()
	if problem.Objects > 1 || subject == "" {
		subject = format.Plural(problem.Objects, "object")
	}
	if problem.Type == rules.TypeConflict && problem.Severity <= model.SeverityInfo {
		return "Occasional conflicts on " + subject
	}
	return rules.Of(problem.Type).Headline(problem.Cause, subject)
}

func facts(problem model.Problem, worst model.Incident, incidents []model.Incident) string {
	images := slices.Clone(problem.Images)
	for _, incident := range incidents {
		images = append(images, incident.Images...)
	}
	slices.Sort(images)
	related := ""
	if worst.Related != nil {
		related = worst.Related.String()
	}
	return bullets(
		fact("Operator", code(string(problem.Operator))),
		fact("Controller", code(string(problem.Controller))),
		fact("Images", format.List(each(slices.Compact(images), code), maxListed)),
		fact("Versions", format.ImageHistory(problem, code)),
		fact("Call site", code(string(problem.Site))),
		fact("Writers", format.List(each(worst.Writers, code), maxListed)),
		fact("Field", code(string(worst.Field))),
		fact("Related object", code(related)),
		fact("When", format.Period(problem.FirstSeen, problem.LastSeen)),
		fact("Severity", problem.Severity.String()+" at its worst; "+outcome(worst)),
	)
}

func fact(name, value string) string {
	if value == "" {
		return ""
	}
	return "**" + name + ":** " + value
}

func outcome(incident model.Incident) string {
	switch {
	case incident.State != model.StateResolved:
		return "not seen to end"
	case incident.Ending == model.EndedRecovered:
		return "recovered"
	default:
		return "stopped, with no sign of recovery"
	}
}

// objects lists each object once, by its worst incident.
func objects(problem model.Problem, incidents []model.Incident) string {
	var items []string
	listed := map[model.Object]bool{}
	for _, incident := range incidents {
		if listed[incident.Object] || len(listed) == maxListed {
			continue
		}
		listed[incident.Object] = true
		item := code(incident.Object.String())
		if group := code(incident.Object.Group.Value); group != "" {
			item += " in " + group
		}
		notes := []string{rules.Of(incident.Type).Amount(incident.Count), incident.Severity.String(), outcome(incident)}
		items = append(items, item+": "+strings.TrimPrefix(strings.Join(notes, ", "), ", "))
	}
	if rest := problem.Objects - int64(len(listed)); rest > 0 && len(listed) > 0 {
		items = append(items, "and "+format.Plural(rest, "more object"))
	}
	return bullets(items...)
}

func evidence(incident model.Incident) []string {
	var blocks []string
	if incident.Error != "" {
		blocks = append(blocks, "The error:", fenced(string(incident.Error)))
	}
	for _, line := range incident.Evidence {
		caption, source := "From", line.Source
		// The folders on the reporter's machine are private.
		if path.IsAbs(source) {
			source = path.Base(source)
		}
		if source == "" {
			source = "the input"
		}
		caption += " " + code(source)
		if at := format.Time(line.Time); at != "" {
			caption += " at " + at
		}
		blocks = append(blocks, caption+":", fenced(line.Text))
	}
	return blocks
}
