package web

import (
	"net/http"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

type incidentsPage struct {
	View      view
	Clusters  []string
	Incidents query.Page[model.Incident]
}

func (p *Pages) incidents(w http.ResponseWriter, r *http.Request) (err error) {
	var page incidentsPage
	if page.View, err = p.viewOf(r, allTime); err != nil {
		return err
	}
	if page.Clusters, err = p.clusters(r.Context(), page.View); err != nil {
		return err
	}
	if page.Incidents, err = p.store.Incidents(r.Context(), page.View.page(query.IncidentList, "incidents", incidentsShown)); err != nil {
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
		http.Redirect(w, r, "/incidents/"+incident.ID.String(), http.StatusTemporaryRedirect)
		return nil
	}
	p.render(w, r, http.StatusOK, "incident.html", incident)
	return nil
}
