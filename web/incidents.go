package web

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

type incidentsPage struct {
	View      view
	Clusters  []string
	Named     namedObjects
	Sort      string
	Incidents query.Page[model.Incident]
}

type incidentPage struct {
	model.Incident
	View view
}

func (p *Pages) incidents(w http.ResponseWriter, r *http.Request) (err error) {
	var page incidentsPage
	if page.View, err = p.viewOf(r, allTime); err != nil {
		return err
	}
	if page.Clusters, err = p.clusters(r.Context(), page.View); err != nil {
		return err
	}
	if page.Named, err = p.namedObjects(r.Context(), page.View); err != nil {
		return err
	}
	page.Sort = cmp.Or(page.View.params.Get("sort"), "newest")
	if err := query.CheckChoice(page.Sort, "newest", "harm"); err != nil {
		return fmt.Errorf("%w: sort: %w", errBadAddress, err)
	}
	q := page.View.page(query.IncidentList, "incidents", incidentsShown)
	if q.Counted = true; page.Sort == "newest" {
		q.Order = query.Newest
	}
	if page.Incidents, err = p.store.Incidents(r.Context(), q); err != nil {
		return err
	}
	p.render(w, r, http.StatusOK, "incidents.html", page)
	return nil
}

func (p *Pages) incident(w http.ResponseWriter, r *http.Request) error {
	id, err := pathID(r)
	if err != nil {
		return err
	}
	incident, err := p.store.Incident(r.Context(), id)
	if err != nil {
		return err
	}
	if incident.ID != id {
		http.Redirect(w, r, address("/incidents/"+incident.ID.String(), r.URL.Query()), http.StatusTemporaryRedirect)
		return nil
	}
	v, err := p.viewOf(r, allTime)
	if err != nil {
		return err
	}
	p.render(w, r, http.StatusOK, "incident.html", incidentPage{incident, v})
	return nil
}
