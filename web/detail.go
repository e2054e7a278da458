package web

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
)

func (p *Pages) incident(w http.ResponseWriter, r *http.Request) error {
	id, err := model.ParseID(chi.URLParam(r, "id"))
	if err != nil {
		return store.ErrNotFound
	}
	incident, err := p.reader.Incident(r.Context(), id)
	if err != nil {
		return err
	}
	if incident.ID != id {
		http.Redirect(w, r, "/incidents/"+incident.ID.String(), http.StatusTemporaryRedirect)
		return nil
	}
	p.render(w, http.StatusOK, "incident.html", incident)
	return nil
}

func (p *Pages) problem(w http.ResponseWriter, r *http.Request) error {
	id, err := model.ParseID(chi.URLParam(r, "id"))
	if err != nil {
		return store.ErrNotFound
	}
	problem, err := p.reader.Problem(r.Context(), id)
	if err != nil {
		return err
	}
	p.render(w, http.StatusOK, "problem.html", problem)
	return nil
}
