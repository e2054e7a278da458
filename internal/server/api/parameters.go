package api

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

const maxParameterBytes = 512

// setter reads one parameter's value into a query.
type setter func(value string) error

// parseQuery reads a list's parameters. An unknown one is an error, because a
// misspelt filter would otherwise pass for an answer. An empty one is not set.
func parseQuery(raw, ranking string, now time.Time) (query.Query, error) {
	var q query.Query
	values, err := url.ParseQuery(raw)
	if err != nil {
		return q, fmt.Errorf("query string: %w", err)
	}
	setters := parameters(&q, ranking, now)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		set, known := setters[name]
		if !known {
			return q, fmt.Errorf("unknown parameter %q: want one of %s", name, strings.Join(slices.Sorted(maps.Keys(setters)), ", "))
		}
		if err := set.apply(values[name]); err != nil {
			return q, fmt.Errorf("%s: %w", name, err)
		}
	}
	return q, nil
}

func (set setter) apply(values []string) error {
	switch value := values[0]; {
	case len(values) > 1:
		return errors.New("given more than once")
	case len(value) > maxParameterBytes:
		return fmt.Errorf("longer than %d bytes", maxParameterBytes)
	case !utf8.ValidString(value) || strings.ContainsRune(value, 0):
		return errors.New("want UTF-8 text without NUL")
	case value == "":
		return nil
	default:
		return set(value)
	}
}

func parameters(q *query.Query, ranking string, now time.Time) map[string]setter {
	return map[string]setter{
		"cluster":    func(v string) error { q.Cluster = v; return model.CheckClusterName(v) },
		"namespace":  text(&q.Namespace),
		"name":       text(&q.Name),
		"kind":       text(&q.Kind),
		"operator":   text(&q.Operator),
		"controller": text(&q.Controller),
		"q":          text(&q.Text),
		"cursor":     text(&q.Cursor),
		"problem":    identifier(&q.Problem),
		"object":     identifier(&q.Object),
		"type":       oneOf(&q.Type, model.IncidentTypes()...),
		"cause":      oneOf(&q.Cause, model.Causes()...),
		"state":      oneOf(&q.State, model.StateOpen, model.StateResolved),
		"severity":   func(v string) (err error) { q.Severities, err = parseSeverities(v); return err },
		"since":      func(v string) (err error) { q.Since, err = parseSince(v, now); return err },
		"limit":      func(v string) (err error) { q.Limit, err = parseLimit(v); return err },
		"sort":       func(v string) error { q.Ranked = v == ranking; return oneOf(new(string), "id", ranking)(v) },
	}
}

func text(field *string) setter {
	return func(value string) error {
		*field = value
		return nil
	}
}

func identifier(field **model.ID) setter {
	return func(value string) error {
		id, err := model.ParseID(value)
		*field = &id
		return err
	}
}

func oneOf[T ~string](field *T, choices ...T) setter {
	return func(value string) error {
		if !slices.Contains(choices, T(value)) {
			return fmt.Errorf("%q is not one of %v", value, choices)
		}
		*field = T(value)
		return nil
	}
}

func parseSeverities(value string) ([]model.Severity, error) {
	var severities []model.Severity
	for name := range strings.SplitSeq(value, ",") {
		severity, err := model.ParseSeverity(name)
		if err != nil {
			return nil, err
		}
		severities = append(severities, severity)
	}
	return severities, nil
}

func parseLimit(value string) (int, error) {
	limit, err := strconv.Atoi(value)
	if err != nil || limit < 1 || limit > query.MaxPageSize {
		return 0, fmt.Errorf("%q is not a number from 1 to %d", value, query.MaxPageSize)
	}
	return limit, nil
}

func parseSince(value string, now time.Time) (model.Time, error) {
	if age, err := time.ParseDuration(value); err == nil && age >= 0 {
		return model.At(now.Add(-age)), nil
	}
	// The round trip fails for a year that nanoseconds cannot hold.
	if at, err := time.Parse(time.RFC3339, value); err == nil && model.At(at).UTC().Equal(at) {
		return model.At(at), nil
	}
	return 0, fmt.Errorf("%q is neither a duration such as 90m nor an RFC 3339 time from 1678 to 2261", value)
}
