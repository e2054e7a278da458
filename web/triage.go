package web

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/server/access"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/text/duration"
)

const defaultMute = "8h"

// triageForm is what was typed, to show again beside the reason why it was refused.
type triageForm struct{ Reason, For, Error string }

func (p *Pages) triage(w http.ResponseWriter, r *http.Request) error {
	id, err := pathID(r)
	if err != nil {
		return err
	}
	saved, err := p.saveTriage(r, id)
	form := triageForm{Reason: r.PostForm.Get("reason"), For: r.PostForm.Get("for")}
	switch {
	case errors.Is(err, store.ErrBadTriage):
		form.Error = sentence(err.Error())
		return p.showProblem(w, r, http.StatusBadRequest, form)
	case errors.Is(err, store.ErrTriageChanged):
		form.Error = "The triage changed after your page was loaded. Look at it again before you act."
		return p.showProblem(w, r, http.StatusConflict, form)
	case err != nil:
		return err
	}
	http.Redirect(w, r, address("/problems/"+saved.String(), r.URL.Query()), http.StatusSeeOther)
	return nil
}

// saveTriage returns the problem's id, which differs if its incidents have moved.
func (p *Pages) saveTriage(r *http.Request, id model.ID) (model.ID, error) {
	triage, was, err := p.triageOf(r)
	if err != nil {
		return 0, fmt.Errorf("%w: %w", store.ErrBadTriage, err)
	}
	problem, err := p.store.ReplaceTriage(r.Context(), id, was, triage)
	return problem.ID, err
}

// triageOf returns the triage that a form asks for, and the one that its page showed.
func (p *Pages) triageOf(r *http.Request) (triage model.Triage, was *model.Triage, err error) {
	if err := r.ParseForm(); err != nil {
		return triage, nil, err
	}
	form := r.PostForm
	if form.Has("was") {
		at, err := strconv.ParseInt(form.Get("was-at"), 10, 64)
		if err != nil {
			return triage, nil, errors.New("the form is incomplete")
		}
		was = &model.Triage{State: model.TriageState(form.Get("was")), At: model.Time(at)}
	}
	triage = model.Triage{Reason: model.OrNull(form.Get("reason")), By: model.OrNull(access.UserOf(r.Context()))}
	switch form.Get("action") {
	case "acknowledge", "unmute":
		triage.State = model.TriageAcknowledged
	case "resolve":
		triage.State = model.TriageResolved
	case "reopen":
		triage.State = model.TriageNew
	case "mute":
		length, err := duration.Parse(strings.ReplaceAll(form.Get("for"), " ", ""))
		if err != nil {
			return triage, nil, err
		}
		triage.State, triage.Until = model.TriageMuted, store.MuteEnd(p.now(), length)
	default:
		return triage, nil, errors.New("the action must be acknowledge, mute, resolve or reopen")
	}
	return triage, was, nil
}
