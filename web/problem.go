package web

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/bugreport"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/server/access"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

const (
	incidentsShown = 20
	maxFormBytes   = 16 << 10
)

type problemPage struct {
	problemRow
	View    view
	Example *model.Incident
	Members query.Page[model.Incident]
	Report  string
	Form    triageForm
}

// triageForm is what was typed, to show again beside the reason why it was refused.
type triageForm struct{ Reason, For, Error string }

func muteLengths() []period {
	return []period{
		{"1h", "1 hour", time.Hour}, {"8h", "8 hours", 8 * time.Hour}, {"24h", "1 day", day}, {"168h", "1 week", 7 * day}, {"720h", "30 days", 30 * day},
	}
}

func (p *Pages) problem(w http.ResponseWriter, r *http.Request) error {
	return p.showProblem(w, r, http.StatusOK, triageForm{For: "8h"})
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
		http.Redirect(w, r, "/problems/"+detail.ID.String(), http.StatusTemporaryRedirect)
		return nil
	}
	page := problemPage{Form: form, Report: bugreport.Markdown(detail.Problem, detail.WorstIncidents)}
	if page.View, err = p.viewOf(r, allTime); err != nil {
		return err
	}
	page.View.Path, page.View.Filter = "/problems/"+detail.ID.String(), query.ForProblem(detail.ID)
	if len(detail.WorstIncidents) > 0 {
		page.Example = &detail.WorstIncidents[0]
	}
	rows, err := p.withTrends(r.Context(), []model.Problem{detail.Problem}, 0)
	if err != nil {
		return err
	}
	page.problemRow = rows[0]
	if page.Members, err = p.store.Incidents(r.Context(), page.View.page(query.IncidentList, "objects", incidentsShown)); err != nil {
		return err
	}
	p.render(w, status, "problem.html", page)
	return nil
}

func (p *Pages) triage(w http.ResponseWriter, r *http.Request) error {
	id, err := pathID(r)
	if err != nil {
		return err
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	var problem query.ProblemDetail
	triage, err := p.triageOf(r)
	if err == nil {
		problem, err = p.store.SetTriage(r.Context(), id, triage)
	}
	if errors.Is(err, store.ErrBadTriage) {
		return p.showProblem(w, r, http.StatusBadRequest, triageForm{string(triage.Reason), r.PostForm.Get("for"), sentence(err.Error())})
	}
	if err != nil {
		return err
	}
	http.Redirect(w, r, "/problems/"+problem.ID.String(), http.StatusSeeOther)
	return nil
}

func (p *Pages) triageOf(r *http.Request) (model.Triage, error) {
	if err := r.ParseForm(); err != nil {
		return model.Triage{}, fmt.Errorf("%w: %w", store.ErrBadTriage, err)
	}
	triage := model.Triage{Reason: model.OrNull(r.PostForm.Get("reason")), By: model.OrNull(access.UserOf(r.Context()))}
	switch r.PostForm.Get("action") {
	case "acknowledge":
		triage.State = model.TriageAcknowledged
	case "resolve":
		triage.State = model.TriageResolved
	case "reopen":
		triage.State = model.TriageNew
	case "mute":
		mute, known := findPeriod(muteLengths(), r.PostForm.Get("for"))
		if !known {
			return triage, fmt.Errorf("%w: choose how long to mute for", store.ErrBadTriage)
		}
		triage.State, triage.Until = model.TriageMuted, model.At(p.now()).Add(mute.length)
	default:
		return triage, fmt.Errorf("%w: the action must be acknowledge, mute, resolve or reopen", store.ErrBadTriage)
	}
	return triage, nil
}
