package rules

import (
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// Headline gives "Hot loop on Kiln pottery/east (self-triggered)".
func (r *Rule) Headline(cause model.Cause, subject string) string {
	text := r.Noun + " on " + subject
	if r.Type == TypeOperatorFault {
		text = r.Noun + " in " + subject
	}
	if cause != CauseUnknown && cause != "" {
		text += " (" + CauseInWords(cause) + ")"
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// Amount gives an incident's count with its unit, as in "3 failed passes", or nothing if the rule has no unit.
func (r *Rule) Amount(count int64) string {
	if r.Unit == "" {
		return ""
	}
	return format.Plural(count, r.Unit)
}

// CauseInWords gives a cause as it stands in a sentence: "stale cache".
func CauseInWords(cause model.Cause) string {
	if cause == CauseSelfTriggered {
		return string(cause)
	}
	if cause == CauseMissingCRD {
		return "missing CRD"
	}
	return strings.ReplaceAll(string(cause), "-", " ")
}
