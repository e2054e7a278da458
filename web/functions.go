package web

import (
	"cmp"
	"html/template"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// frame is what the layout needs of a page.
type frame struct {
	Title, Section string
	Live           bool
	// Kept is the query string of the filters.
	Kept string
}

func functions(now func() time.Time) template.FuncMap {
	return template.FuncMap{
		"frame":    func(title, section string, live bool) frame { return frame{Title: title, Section: section, Live: live} },
		"count":    format.Count[int64],
		"plural":   format.Plural[int64],
		"amount":   func(t model.IncidentType, count int64) string { return rules.Of(t).Amount(count) },
		"rate":     format.Rate,
		"period":   format.Period,
		"time":     format.Time,
		"writer":   format.Writer,
		"tag":      func(image model.OrNull) string { return model.ImageTag(string(image)) },
		"imageTag": model.ImageTag,
		"ago":      func(t model.Time) string { return format.Ago(t, now()) },
		"raw":      rawLine,
		"title":    problemTitle,
		"trouble":  trouble,
		"words":    words,
		"extent":   extent,
		"matched":  matchedExtent,
		"endings":  endings,
		"list":     func(items ...string) []string { return items },
		"capital":  capital,
		"gone":     goneSince,
		"types":    rules.Types,
	}
}

// trouble names what is wrong, without calling an occasional conflict a lasting one.
func trouble(t model.IncidentType, highest model.Severity) string {
	if t == rules.TypeConflict && highest <= model.SeverityInfo {
		return "Occasional conflict"
	}
	return capital(rules.Of(t).Noun)
}

// extent says how many objects a problem is on. An operator is not an object.
func extent(p model.Problem) string {
	if p.Type == rules.TypeOperatorFault && p.Objects == 1 {
		return "the operator itself"
	}
	return format.Plural(p.Objects, "object")
}

// matchedExtent is extent for a row that may stand for only some of a problem's objects.
func matchedExtent(p query.MatchedProblem) string {
	if p.Objects < p.AllObjects {
		return format.Count(p.Objects) + " of its " + format.Plural(p.AllObjects, "object")
	}
	return extent(p.Problem)
}

// endings says how a problem's incidents stopped being harmful.
func endings(p query.MatchedProblem) string {
	var parts []string
	for _, ending := range []struct {
		count int64
		words string
	}{{p.Recovered, "recovered"}, {p.Silent, "went silent, not seen to recover"}, {p.Incidents - p.Recovered - p.Silent, "fell to info"}} {
		if ending.count == p.Incidents {
			return ending.words
		}
		if ending.count > 0 {
			parts = append(parts, format.Count(ending.count)+" "+ending.words)
		}
	}
	return strings.Join(parts, "; ")
}

func problemTitle(p model.Problem) string {
	title := trouble(p.Type, p.Severity)
	if culprit := cmp.Or(p.Operator, p.Controller); culprit != "" {
		title += " in " + string(culprit)
	}
	return title
}

func words(cause model.Cause) string {
	switch cause {
	case rules.CauseUnknown:
		return "cause unknown"
	case rules.CauseStale, rules.CauseContradictory:
		return string(cause) + " status"
	default:
		return rules.CauseInWords(cause)
	}
}

func goneSince(run *model.ImageRun) string {
	return "gone since " + model.ImageTag(run.Image) + ": " + format.Plural(run.Passes, "pass") + " without it"
}

// rawLine keeps a line's breaks, and spells out whatever could reorder or hide its text.
func rawLine(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = format.Safe(line)
	}
	return strings.Join(lines, "\n")
}

// capital capitalises text that begins with an ASCII letter, as our own wording does.
func capital(text string) string {
	first := min(1, len(text))
	return strings.ToUpper(text[:first]) + text[first:]
}

func sentence(text string) string { return capital(text) + "." }
