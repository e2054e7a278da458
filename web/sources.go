package web

import (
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
	Lacking []lack
}

type sourceRow struct {
	coverage.Source
	Arrived model.Time
	Quiet   bool
}

// lack is the optional evidence that a cluster has not sent.
type lack struct {
	Cluster          string
	Audit, Snapshots bool
}

func (p *Pages) sources(w http.ResponseWriter, r *http.Request) error {
	v, err := p.viewOf(r, allTime)
	if err != nil {
		return err
	}
	sources, err := p.store.Sources(r.Context(), v.page("sources", sourcesShown))
	if err != nil {
		return err
	}
	// Whatever told anything ranks first, so this holds every audit log and watch unless it is cut short.
	all, err := p.store.Sources(r.Context(), query.Query{Filter: query.Filter{Cluster: v.Cluster}, Ranked: true, Limit: query.MaxPageSize})
	if err != nil {
		return err
	}
	page := sourcesPage{View: v, Pager: v.Pager("sources", sources.Next)}
	if all.Next == "" || !all.Items[len(all.Items)-1].Operator {
		page.Lacking = lacking(all.Items)
	}
	for _, source := range sources.Items {
		row := sourceRow{Source: source}
		if source.LastArrival != nil {
			row.Arrived, row.Quiet = model.At(*source.LastArrival), p.now().Sub(*source.LastArrival) > staleAfter
		}
		page.Rows = append(page.Rows, row)
	}
	p.render(w, http.StatusOK, "sources.html", page)
	return nil
}

func lacking(sources []coverage.Source) (lacks []lack) {
	for _, source := range sources {
		at := slices.IndexFunc(lacks, func(l lack) bool { return l.Cluster == source.Cluster })
		if at < 0 {
			at, lacks = len(lacks), append(lacks, lack{source.Cluster, true, true})
		}
		for _, read := range source.Formats {
			lacks[at].Audit = lacks[at].Audit && read.Format != model.FormatAudit
			lacks[at].Snapshots = lacks[at].Snapshots && read.Format != model.FormatSnapshot
		}
	}
	return slices.DeleteFunc(lacks, func(l lack) bool { return !l.Audit && !l.Snapshots })
}
