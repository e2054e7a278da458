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

	"github.com/loopwatch/loopwatch/internal/store/query"
)

const maxParameterBytes = 512

// parseQuery reads a list's parameters. An unknown one is an error, because the answer to a
// misspelt filter would look right. An empty one counts as absent.
func parseQuery(raw string, list query.List, ranking string, now time.Time) (q query.Query, err error) {
	params, syntaxErr := url.ParseQuery(raw)
	if err := list.Check(params.Get); err != nil {
		return q, err
	}
	if syntaxErr != nil {
		return q, fmt.Errorf("query string: %w", syntaxErr)
	}
	known := append(query.FilterNames(), "cursor", "limit", "sort")
	slices.Sort(known)
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if !slices.Contains(known, name) {
			return q, fmt.Errorf("unknown parameter %q: want one of %s", name, strings.Join(known, ", "))
		}
		text, err := singleText(params[name])
		switch {
		case err != nil || text == "":
		case name == "cursor":
			q.Cursor = text
		case name == "limit":
			q.Limit, err = parseLimit(text)
		case name == "sort":
			q.Order, err = parseOrder(text, list, ranking)
		default:
			q.Filter, err = q.With(name, text, now)
		}
		if err != nil {
			return q, fmt.Errorf("%s: %w", name, err)
		}
	}
	return q, nil
}

func singleText(values []string) (string, error) {
	switch text := values[0]; {
	case len(values) > 1:
		return "", errors.New("given more than once")
	case len(text) > maxParameterBytes:
		return "", fmt.Errorf("longer than %d bytes", maxParameterBytes)
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return "", errors.New("want UTF-8 text without NUL")
	default:
		return text, nil
	}
}

func parseOrder(text string, list query.List, ranking string) (query.Order, error) {
	orders := map[string]query.Order{"id": query.ByID, ranking: query.ByRank}
	if list == query.IncidentList || list == query.ProblemList {
		orders["newest"], orders["severity"] = query.Newest, query.BySeverity
	}
	return orders[text], query.CheckChoice(text, slices.Sorted(maps.Keys(orders))...)
}

func parseLimit(value string) (int, error) {
	limit, err := strconv.Atoi(value)
	if err != nil || limit < 1 || limit > query.MaxPageSize {
		return 0, fmt.Errorf("%q is not a number from 1 to %d", value, query.MaxPageSize)
	}
	return limit, nil
}
