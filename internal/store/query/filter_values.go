package query

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/duration"
)

// parser checks a filter's text, which is never empty. Its error is shown to the user.
type parser func(text string, now time.Time) (value, error)

// value is a filter's text after parsing.
type value struct {
	text string
	// args are the SQL parameters $1, $2 and so on.
	args []any
	// rare tells that few incidents match, since most are harmless and over. It chooses the plan
	// for a filter that goes through incidents.
	rare bool
}

func valueOf(args ...any) value { return value{args: args} }

func anyText(text string, _ time.Time) (value, error) { return valueOf(text), nil }

func clusterName(text string, _ time.Time) (value, error) {
	return valueOf(text), model.CheckClusterName(text)
}

// kindOrResource takes a kind or a plural resource, in any case.
func kindOrResource(text string, _ time.Time) (value, error) {
	return valueOf(strings.ToLower(text), escapeLike(text)), nil
}

// escapeLike returns the LIKE pattern that matches text and nothing else.
func escapeLike(text string) string {
	return strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`).Replace(text)
}

func objectID(text string, _ time.Time) (value, error) {
	id, err := model.ParseID(text)
	return valueOf(int64(id)), err
}

func problemID(text string, _ time.Time) (value, error) {
	id, err := model.ParseID(text)
	return value{args: []any{int64(id)}, rare: true}, err
}

func oneOf[T ~string](choices ...T) parser {
	return func(text string, _ time.Time) (value, error) { return valueOf(text), CheckChoice(T(text), choices...) }
}

// CheckChoice returns an error that lists the choices, unless text is one of them.
func CheckChoice[T ~string](text T, choices ...T) error {
	if !slices.Contains(choices, text) {
		return fmt.Errorf("%q is not one of %v", text, choices)
	}
	return nil
}

func incidentTypeOnPages(text string, _ time.Time) (value, error) {
	if !slices.Contains(rules.Types(), model.IncidentType(text)) {
		return value{}, fmt.Errorf("%q is no type of incident", text)
	}
	return valueOf(text), nil
}

func isOpen(text string, _ time.Time) (value, error) {
	open := model.State(text) == model.StateOpen
	return value{args: []any{open}, rare: open}, CheckChoice(model.State(text), model.StateOpen, model.StateResolved)
}

func severityList(text string, _ time.Time) (value, error) {
	return severities(strings.Split(text, ","))
}

// triageList gives the states, and the time at which a mute is tested.
func triageList(text string, now time.Time) (value, error) {
	states := strings.Split(text, ",")
	for _, state := range states {
		if err := CheckChoice(model.TriageState(state), model.TriageNew, model.TriageAcknowledged, model.TriageMuted,
			model.TriageResolved, model.TriageRegressed); err != nil {
			return value{}, err
		}
	}
	return valueOf(states, int64(model.At(now))), nil
}

// currentSeverityList is rare whatever its levels, since most incidents are over.
func currentSeverityList(text string, now time.Time) (value, error) {
	v, err := severityList(text, now)
	v.rare = true
	return v, err
}

func severities(names []string) (value, error) {
	levels := make([]int16, len(names))
	for i, name := range names {
		severity, err := model.ParseSeverity(name)
		if err != nil {
			return value{}, err
		}
		levels[i] = int16(severity)
	}
	return value{args: []any{levels}, rare: !slices.Contains(levels, int16(model.SeverityInfo))}, nil
}

func since(text string, now time.Time) (value, error) {
	at, err := ParseSince(text, now)
	if at == 0 {
		at = math.MinInt64 // A zero time is no limit.
	}
	return valueOf(int64(at)), err
}

func until(text string, now time.Time) (value, error) {
	at, err := ParseSince(text, now)
	return valueOf(int64(at)), err
}

// ParseSince reads a time, or a duration back from now.
func ParseSince(text string, now time.Time) (model.Time, error) {
	if age, err := duration.Parse(text); err == nil && age >= 0 {
		return model.At(now.Add(-age)), nil
	}
	// The round trip fails for a year that nanoseconds cannot hold.
	if at, err := time.Parse(time.RFC3339, text); err == nil && model.At(at).UTC().Equal(at) {
		return model.At(at), nil
	}
	return 0, fmt.Errorf("%q is neither a duration such as 90m nor an RFC 3339 time from 1678 to 2261", text)
}
