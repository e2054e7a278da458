package web

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

const sourcesShown = 50

type sourcesPage struct {
	View    view
	Rows    []sourceRow
	Pager   pager
	Missing []missingEvidence
	Silent  []query.Cluster
	// Hidden holds the filters that the form must pass on.
	Hidden []chip
}

type sourceRow struct {
	coverage.Source
	Arrived model.Time
	Quiet   bool
	// Retirable is set for a collector that has fallen silent.
	Retirable bool
}

// Link leads to what a log has shown. Lines with no pod have no operator to filter by, and the
// search that found a source would not find its objects.
func (s sourceRow) Link(v view) string {
	operator := ""
	if s.Namespace != "" {
		operator = s.Name
	}
	return v.At("/", "cluster", s.Cluster, "operator", operator, "q", "", "range", cmp.Or(v.Param("range"), allTime))
}

// missingEvidence is the optional evidence that a cluster has not sent.
type missingEvidence struct {
	Cluster          string
	Audit, Snapshots bool
}

func (p *Pages) sources(w http.ResponseWriter, r *http.Request) error {
	v, err := p.viewOf(r, allTime)
	if err != nil {
		return err
	}
	// The other filters are only passed on. A time range would hide the sources that have stopped,
	// and the namespace is that of an object, not of its operator.
	v.Filter = v.Only("cluster", "operator", "q")
	sources, err := p.store.Sources(r.Context(), v.page(query.SourceList, "sources", sourcesShown))
	if err != nil {
		return err
	}
	// Sources that gave observations rank first. So this page holds every audit log and watch,
	// unless its last item is still such a source.
	all, err := p.store.Sources(r.Context(), query.Query{Filter: v.Only("cluster"), Order: query.ByRank, Limit: query.MaxPageSize})
	if err != nil {
		return err
	}
	page := sourcesPage{View: v, Pager: v.CountPager("sources", sources.Next)}
	if page.Silent, err = p.silentClusters(r.Context(), v); err != nil {
		return err
	}
	for _, name := range keptNames() {
		if name != "q" && v.params.Has(name) {
			page.Hidden = append(page.Hidden, chip{name, v.params.Get(name)})
		}
	}
	if all.Next == "" || !all.Items[len(all.Items)-1].Operator {
		page.Missing = findMissingEvidence(all.Items)
	}
	for _, source := range sources.Items {
		row := sourceRow{Source: source}
		if source.LastArrival != nil {
			row.Arrived, row.Quiet = model.At(*source.LastArrival), p.now().Sub(*source.LastArrival) > query.StaleAfter
			row.Retirable = source.Scan != nil && source.Scan.Collector && p.canRetire(row.Arrived)
		}
		page.Rows = append(page.Rows, row)
	}
	p.render(w, r, http.StatusOK, "sources.html", page)
	return nil
}

func findMissingEvidence(sources []coverage.Source) (missing []missingEvidence) {
	for _, source := range sources {
		at := slices.IndexFunc(missing, func(l missingEvidence) bool { return l.Cluster == source.Cluster })
		if at < 0 {
			at, missing = len(missing), append(missing, missingEvidence{source.Cluster, true, true})
		}
		for _, read := range source.Formats {
			missing[at].Audit = missing[at].Audit && read.Format != model.FormatAudit
			missing[at].Snapshots = missing[at].Snapshots && read.Format != model.FormatSnapshot
		}
	}
	return slices.DeleteFunc(missing, func(l missingEvidence) bool { return !l.Audit && !l.Snapshots })
}
