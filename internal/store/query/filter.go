package query

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// List names something that can be listed. Its value is the name of its table.
type List string

// The lists.
const (
	ObjectList   List = "objects"
	IncidentList List = "incidents"
	ProblemList  List = "problems"
	SourceList   List = "sources"
)

func (d *filterDef) condition(list List) string {
	switch list {
	case ObjectList:
		return d.objects
	case IncidentList:
		return d.incidents
	case ProblemList:
		return d.problems
	default:
		return d.sources
	}
}

// needsIncidents reports whether some filter picks among the incidents of a list's items.
func (f Filter) needsIncidents(list List) bool {
	return slices.ContainsFunc(filters, func(d filterDef) bool { return d.condition(list) == viaIncidents && f.Get(d.name) != "" })
}

// Filter narrows a list with any of the filters in filters.go. The zero Filter matches
// everything. No method changes its receiver.
type Filter struct{ values map[string]value }

// FilterNames lists the filters that the API takes.
func FilterNames() []string { return namesWhere(func(*filterDef) bool { return true }) }

// PageFilterNames lists the filters that the pages take.
func PageFilterNames() []string {
	return namesWhere(func(d *filterDef) bool { return d.onPages != notOnPages })
}

// ChipNames lists the filters that the pages show as tags.
func ChipNames() []string { return namesWhere(func(d *filterDef) bool { return d.onPages == chip }) }

// Refuses lists the filters that do not apply to the list.
func (l List) Refuses() []string {
	return namesWhere(func(d *filterDef) bool { return d.condition(l) == "" })
}

// Check returns an error if a filter that does not apply to the list has text.
func (l List) Check(textOf func(name string) string) error {
	for _, name := range l.Refuses() {
		if textOf(name) != "" {
			return fmt.Errorf("%s: %s cannot be filtered by it", name, l)
		}
	}
	return nil
}

func namesWhere(keep func(*filterDef) bool) (names []string) {
	for i := range filters {
		if keep(&filters[i]) {
			names = append(names, filters[i].name)
		}
	}
	return names
}

// With returns f with one filter set from its text in the API. Empty text changes nothing.
func (f Filter) With(name, text string, now time.Time) (Filter, error) {
	at := slices.IndexFunc(filters, func(d filterDef) bool { return d.name == name })
	if at < 0 {
		return f, fmt.Errorf("no filter is called %q", name)
	}
	return f.with(name, text, filters[at].parse, now)
}

func (f Filter) with(name, text string, parse parser, now time.Time) (Filter, error) {
	if text == "" {
		return f, nil
	}
	v, err := parse(text, now)
	if err != nil {
		return f, err
	}
	v.text = text
	values := map[string]value{}
	maps.Copy(values, f.values)
	values[name] = v
	return Filter{values}, nil
}

// ParsePageFilter reads the filters that the pages offer from a URL's parameters.
func ParsePageFilter(params url.Values, now time.Time) (f Filter, err error) {
	for _, d := range filters {
		text, parse := params.Get(d.name), d.parse
		if d.onPages == notOnPages {
			continue
		}
		if d.onPages == textField {
			text = strings.TrimSpace(text)
		}
		if d.pageParse != nil {
			parse = d.pageParse
		}
		if f, err = f.with(d.name, text, parse, now); err != nil {
			return Filter{}, err
		}
	}
	return f, nil
}

// ForObject returns the filter for one object.
func ForObject(id model.ID) Filter { return forID("object", id) }

// ForProblem returns the filter for one problem.
func ForProblem(id model.ID) Filter { return forID("problem", id) }

func forID(name string, id model.ID) Filter {
	f, _ := Filter{}.With(name, id.String(), time.Time{}) // An id's own text always parses.
	return f
}

// Get returns the text that a filter was set from, or "".
func (f Filter) Get(name string) string { return f.values[name].text }

// Narrowed reports whether any filter but the time range is set.
func (f Filter) Narrowed() bool { return len(f.Without(sinceFilter).values) > 0 }

// Without returns f without the named filters.
func (f Filter) Without(names ...string) Filter {
	return f.keep(func(name string) bool { return !slices.Contains(names, name) })
}

// Only returns f with just the named filters.
func (f Filter) Only(names ...string) Filter {
	return f.keep(func(name string) bool { return slices.Contains(names, name) })
}

func (f Filter) keep(wanted func(name string) bool) Filter {
	values := maps.Clone(f.values)
	maps.DeleteFunc(values, func(name string, _ value) bool { return !wanted(name) })
	return Filter{values}
}
