package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/server/access"
	"github.com/loopwatch/loopwatch/internal/server/respond"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/text/duration"
)

const maxTriageBytes = 8 << 10

// TriageRoutes adds the routes that change a problem's triage or retire a sender, relative to [Prefix].
func (a *API) TriageRoutes(r chi.Router) {
	for action, state := range map[string]model.TriageState{
		"acknowledge": model.TriageAcknowledged, "mute": model.TriageMuted, "resolve": model.TriageResolved, "reopen": model.TriageNew,
	} {
		r.Post("/problems/{id}/"+action, a.byID(func(w http.ResponseWriter, r *http.Request, id model.ID) error {
			return a.triage(w, r, id, state)
		}))
	}
	r.Post("/clusters/retire", a.changeCluster(a.retireCluster))
	r.Post("/clusters/restore", a.changeCluster(a.restoreCluster))
	r.Post("/sources/{id}/retire", a.byID(a.retireCollector))
}

type triageBody struct {
	Reason string `json:"reason"`
	// A mute takes one of Until and For.
	Until *time.Time `json:"until"`
	For   string     `json:"for"`
	// Was is the triage that the caller read. The action is refused if that has changed.
	Was *model.Triage `json:"was"`
}

func decodeBody(w http.ResponseWriter, r *http.Request, into any) error {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxTriageBytes))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func (a *API) triage(w http.ResponseWriter, r *http.Request, id model.ID, state model.TriageState) error {
	var body triageBody
	if r.ContentLength != 0 {
		if err := decodeBody(w, r, &body); err != nil {
			return fmt.Errorf(`%w: want JSON such as {"reason": "…", "for": "2h"}: %w`, store.ErrBadTriage, err)
		}
	}
	until, err := body.end(a.Now())
	if err != nil {
		return fmt.Errorf("%w: %w", store.ErrBadTriage, err)
	}
	problem, err := a.Store.ReplaceTriage(r.Context(), id, body.Was, model.Triage{
		State: state, Reason: model.OrNull(body.Reason), By: model.OrNull(access.UserOf(r.Context())), Until: until,
	})
	if err != nil {
		return err
	}
	respond.JSON(w, http.StatusOK, problem)
	return nil
}

func (b triageBody) end(now time.Time) (model.Time, error) {
	switch {
	case b.Until != nil && b.For != "":
		return 0, errors.New("give until or for, not both")
	case b.Until != nil:
		// Sub saturates for a distant time, where nanoseconds since the epoch would overflow.
		return store.MuteEnd(now, b.Until.Sub(now)), nil
	case b.For != "":
		length, err := duration.Parse(b.For)
		if err != nil {
			return 0, err
		}
		return store.MuteEnd(now, length), nil
	}
	return 0, nil
}
