package web

import (
	"net/http"

	"github.com/loopwatch/loopwatch/internal/detect/bugreport"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

const incidentsShown = 20

type problemPage struct {
	problemRow
	View    view
	Example *incidentPage
	Members query.Page[model.Incident]
	Report  string
	Form    triageForm

	History        []query.TriageChange
	Regression     string
	ClusterRetired bool
}

func (p *Pages) problem(w http.ResponseWriter, r *http.Request) error {
	return p.showProblem(w, r, http.StatusOK, triageForm{For: defaultMute})
}

func (p *Pages) showProblem(w http.ResponseWriter, r *http.Request, status int, form triageForm) error {
	id, err := pathID(r)
	if err != nil {
		return err
	}
	detail, err := p.store.Problem(r.Context(), id)
	if err != nil {
		return err
	}
	if detail.ID != id && form.Error == "" {
		http.Redirect(w, r, address("/problems/"+detail.ID.String(), r.URL.Query()), http.StatusTemporaryRedirect)
		return nil
	}
	page := problemPage{Form: form, Report: bugreport.Markdown(detail.Problem, detail.WorstIncidents)}
	page.History, page.Regression, page.ClusterRetired = detail.History, detail.Regression(), detail.ClusterRetired
	if page.View, err = p.viewOf(r, allTime); err != nil {
		return err
	}
	page.View.Path, page.View.Filter = "/problems/"+detail.ID.String(), query.ForProblem(detail.ID)
	if len(detail.WorstIncidents) > 0 {
		page.Example = &incidentPage{detail.WorstIncidents[0], page.View}
	}
	rows, err := p.withTrends(r.Context(), []query.MatchedProblem{{Problem: detail.Problem}}, 0)
	if err != nil {
		return err
	}
	page.problemRow = rows[0]
	if page.Members, err = p.store.Incidents(r.Context(), page.View.page(query.IncidentList, "objects", incidentsShown)); err != nil {
		return err
	}
	p.render(w, r, status, "problem.html", page)
	return nil
}
