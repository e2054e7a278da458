package format

import (
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Trouble names a harmful incident's type as a noun that can be counted: "hot loop".
func Trouble(t model.IncidentType) string {
	switch t {
	case model.TypeConflict:
		return "lasting conflict"
	case model.TypeStalled:
		return "stall"
	default:
		return strings.ReplaceAll(string(t), "-", " ")
	}
}

// Headline gives "Hot loop on Kiln pottery/east (self-triggered)".
func Headline(t model.IncidentType, cause model.Cause, subject string) string {
	text := Trouble(t) + " on " + subject
	switch cause {
	case model.CauseUnknown, "":
	case model.CauseSelfTriggered:
		text += " (" + string(cause) + ")"
	default:
		text += " (" + strings.ReplaceAll(string(cause), "-", " ") + ")"
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// Amount gives what an incident type counts: "3 failed passes". It is empty where the
// count says nothing, as a stall or a wrong status may be known from a snapshot alone.
func Amount(t model.IncidentType, count int64) string {
	switch t {
	case model.TypeConflict:
		return Plural(count, "conflict")
	case model.TypeHotLoop:
		return Plural(count, "pass")
	case model.TypeErrorLoop:
		return Plural(count, "failed pass")
	default:
		return ""
	}
}

// Period gives as much of a span's dates and length as is known.
func Period(first, last model.Time) string {
	span, length := Span(first, last), last.Sub(first)
	switch {
	case first == 0 || first.Dated() != last.Dated() || length < time.Second:
		return span
	case span == "":
		return Duration(length)
	default:
		return span + " (" + Duration(length) + ")"
	}
}

// Writer gives a service account as "namespace/name", and a program that shares one by its own name.
func Writer(name string) string {
	account, found := strings.CutPrefix(name, "system:serviceaccount:")
	if !found {
		return name
	}
	if _, agent, shared := strings.Cut(account, " ("); shared {
		return strings.TrimSuffix(agent, ")")
	}
	return strings.Replace(account, ":", "/", 1)
}
