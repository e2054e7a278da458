package web

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/text/duration"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

var errBadAddress = errors.New("the address has a fault")

// period is a range of time to look back over.
type period struct {
	Value, Label string
	length       time.Duration
}

const (
	day     = 24 * time.Hour
	allTime = "all"
	// fixedOrder is the value of a list's "-order" parameter with which no row moves.
	fixedOrder = "fixed"
)

func timeRanges() []period {
	return []period{
		{"15m", "Last 15 minutes", 15 * time.Minute},
		{"1h", "Last hour", time.Hour},
		{"6h", "Last 6 hours", 6 * time.Hour},
		{"24h", "Last 24 hours", day},
		{"7d", "Last 7 days", 7 * day},
		{allTime, "All time", 0},
	}
}

// parsePeriod takes one of the ranges on offer, or any other duration.
func parsePeriod(value string) (period, bool) {
	offered := timeRanges()
	if at := slices.IndexFunc(offered, func(p period) bool { return p.Value == value }); at >= 0 {
		return offered[at], true
	}
	length, err := duration.Parse(value)
	return period{value, "Last " + format.Duration(length), length}, err == nil && length >= time.Second
}

// view is what the reader has asked to see. It comes entirely from the URL.
type view struct {
	query.Filter
	Range period
	// Since is where Range starts, or zero for all time.
	Since  model.Time
	Path   string
	params url.Values
}

func (p *Pages) viewOf(r *http.Request, defaultRange string) (view, error) {
	params := r.URL.Query()
	maps.DeleteFunc(params, func(_ string, values []string) bool { return values[0] == "" })
	for name, values := range params {
		if !utf8.ValidString(values[0]) || strings.ContainsRune(values[0], 0) {
			return view{}, fmt.Errorf("%w: %q must be text", errBadAddress, name)
		}
	}
	filter, err := query.ParsePageFilter(params, p.now())
	if err != nil {
		return view{}, fmt.Errorf("%w: %w", errBadAddress, err)
	}
	v := view{Path: r.URL.Path, params: params, Filter: filter}
	if params.Has("range") {
		defaultRange = params.Get("range")
	}
	var known bool
	if v.Range, known = parsePeriod(defaultRange); !known {
		return view{}, fmt.Errorf("%w: the range must be all, or a duration such as 90m or 2d", errBadAddress)
	}
	if params.Has("since") || params.Has("until") && !params.Has("range") {
		v.Range, _ = parsePeriod(allTime) // The address gives its own times.
	}
	if v.Range.length > 0 {
		v.Since = model.At(p.now()).Add(-v.Range.length)
		v.Filter, err = filter.With("since", v.Range.length.String(), p.now())
	}
	return v, err
}

// viewToKeep is for a page that only passes the filters on. It leaves behind those that have a fault.
func (p *Pages) viewToKeep(r *http.Request) view {
	v, err := p.viewOf(r, allTime)
	if err != nil {
		return view{}
	}
	return v
}

// chip is a filter that has no field in the form. It is shown as a tag that can be removed.
type chip struct{ Name, Value string }

// Chips lists the filters that have no field. The page has one for each of fields.
func (v view) Chips(fields ...string) (chips []chip) {
	for _, name := range query.ChipNames() {
		if v.params.Has(name) && !slices.Contains(fields, name) {
			chips = append(chips, chip{name, v.params.Get(name)})
		}
	}
	return chips
}

// Has reports whether the URL has a parameter.
func (v view) Has(name string) bool { return v.params.Has(name) }

// Param returns a parameter of the URL.
func (v view) Param(name string) string { return v.params.Get(name) }

// Kept returns the query string that carries the filters to another page, with its "?".
func (v view) Kept() string { return v.At("") }

// Carry makes a page's links to the other pages keep the filters.
func (v view) Carry(f frame) frame {
	f.Kept = v.Kept()
	return f
}

// With returns this URL with parameters replaced, given as pairs of name and value. An empty value
// removes its parameter. Lists start again at their first page.
func (v view) With(pairs ...string) string { return v.At(v.Path, pairs...) }

// At is like With, for another path.
func (v view) At(path string, pairs ...string) string {
	params := url.Values{}
	for _, name := range keptNames() {
		if v.params.Has(name) {
			params[name] = v.params[name]
		}
	}
	return address(path, params, pairs...)
}

// keptNames are the parameters that stay set from page to page.
func keptNames() []string { return append(query.PageFilterNames(), "range", "sort") }

func address(path string, params url.Values, pairs ...string) string {
	params = maps.Clone(params)
	for pair := range slices.Chunk(pairs, 2) {
		if params.Set(pair[0], pair[1]); pair[1] == "" {
			params.Del(pair[0])
		}
	}
	return (&url.URL{Path: path, RawQuery: params.Encode()}).String()
}

// page returns the query for the page of a list that the URL names, with the worst or busiest first.
func (v view) page(list query.List, section string, limit int) query.Query {
	order := query.ByRank
	if v.params.Get(section+"-order") == fixedOrder {
		order = query.ByID
	} else if list == query.IncidentList {
		order = query.BySeverity
	}
	return query.Query{Filter: v.filterFor(list), Order: order, Limit: limit, Cursor: v.params.Get(section + "-after")}
}

// filterFor leaves out the filters that do not apply to a list, since one URL serves all the
// lists of a page.
func (v view) filterFor(list query.List) query.Filter { return v.Without(list.Refuses()...) }

// pager holds the links under a list, which are empty where they would lead nowhere.
type pager struct {
	First, Next string
	// ToFixed and ToBusiest change the order of a list that goes by counts.
	ToFixed, ToBusiest string
}

// Pager links to the other pages of a list. The list's name is also its section's id.
func (v view) Pager(list, next string) (links pager) {
	if v.params.Has(list + "-after") {
		links.First = address(v.Path, v.params, list+"-after", "") + "#" + list
	}
	if next != "" {
		links.Next = address(v.Path, v.params, list+"-after", next) + "#" + list
	}
	return links
}

// CountPager is Pager for a list with the busiest first, whose rows move between pages as counts grow.
func (v view) CountPager(list, next string) pager {
	links := v.Pager(list, next)
	if v.params.Get(list+"-order") == fixedOrder {
		links.ToBusiest = address(v.Path, v.params, list+"-after", "", list+"-order", "") + "#" + list
	} else if links != (pager{}) {
		links.ToFixed = address(v.Path, v.params, list+"-after", "", list+"-order", fixedOrder) + "#" + list
	}
	return links
}

// Ranges are the choices of range, which always include the current one.
func (v view) Ranges() []period {
	if offered := timeRanges(); !slices.Contains(offered, v.Range) {
		return append(offered, v.Range)
	}
	return timeRanges()
}
