// Package api serves the JSON API for reading objects, incidents, problems, sources and the
// verdict, and for triage.
package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/server/respond"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

// Prefix is where the routes are mounted.
const Prefix = "/api/v1"

const queryTimeout = 10 * time.Second

var errBadSince = errors.New("since")

// API holds what the handlers need. Every field is required.
type API struct {
	Store  *store.Store
	Now    func() time.Time
	Logger *zap.Logger
}

// ReadRoutes adds the routes that only read, relative to [Prefix].
func (a *API) ReadRoutes(r chi.Router) {
	r.Get("/objects", list(a, query.ObjectList, "busiest", a.Store.Objects))
	r.Get("/incidents", list(a, query.IncidentList, "harm", a.Store.Incidents))
	r.Get("/problems", list(a, query.ProblemList, "harm", a.Store.Problems))
	r.Get("/sources", list(a, query.SourceList, "busiest", a.Store.Sources))
	r.Get("/clusters", a.clusters)
	r.Get("/verdict", a.verdict)
	r.Get("/openapi.yaml", serveOpenAPI)
	r.Get("/objects/{id}", a.byID(a.object))
	r.Get("/incidents/{id}", a.byID(a.incident))
	r.Get("/problems/{id}", a.byID(a.problem))
}

type listBody[T any] struct {
	Items []T          `json:"items"`
	Next  model.OrNull `json:"next"`
	// Total is left out for objects, which are too many to count.
	Total *int64 `json:"total,omitempty"`
	// Partial tells that a search did not cover every object.
	Partial bool `json:"partial,omitempty"`
}

// list serves one collection. ranking is the value of the parameter sort that asks for ranked
// order.
func list[T any](a *API, of query.List, ranking string, read func(context.Context, query.Query) (query.Page[T], error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		q, err := parseQuery(r.URL.RawQuery, of, ranking, a.Now())
		if err != nil {
			respond.Error(w, http.StatusBadRequest, err.Error())
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), queryTimeout)
		defer cancel()
		q.Counted = of != query.ObjectList
		page, err := read(ctx, q)
		if err != nil {
			a.readFailed(w, r, err)
			return
		}
		body := listBody[T]{Items: page.Items, Next: model.OrNull(page.Next), Partial: page.Partial}
		if q.Counted {
			body.Total = &page.Total
		}
		respond.JSON(w, http.StatusOK, body)
	}
}

func (a *API) byID(serve func(http.ResponseWriter, *http.Request, model.ID) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id, err := model.ParseID(chi.URLParam(r, "id"))
		if err != nil {
			respond.Error(w, http.StatusNotFound, err.Error())
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), queryTimeout)
		defer cancel()
		if err := serve(w, r.WithContext(ctx), id); err != nil {
			a.readFailed(w, r, err)
		}
	}
}

func (a *API) incident(w http.ResponseWriter, r *http.Request, id model.ID) error {
	incident, err := a.Store.Incident(r.Context(), id)
	if err != nil {
		return err
	}
	status := http.StatusOK
	if incident.ID != id {
		// The redirect is not permanent, since later evidence may merge the target too.
		status = http.StatusTemporaryRedirect
		w.Header().Set("Location", Prefix+"/incidents/"+incident.ID.String())
	}
	respond.JSON(w, status, incident)
	return nil
}

func (a *API) problem(w http.ResponseWriter, r *http.Request, id model.ID) error {
	problem, err := a.Store.Problem(r.Context(), id)
	if err != nil {
		return err
	}
	status := http.StatusOK
	if problem.ID != id {
		status = http.StatusTemporaryRedirect
		w.Header().Set("Location", Prefix+"/problems/"+problem.ID.String())
	}
	respond.JSON(w, status, problem)
	return nil
}

func (a *API) object(w http.ResponseWriter, r *http.Request, id model.ID) (err error) {
	var since model.Time
	if value := r.URL.Query().Get("since"); value != "" {
		if since, err = query.ParseSince(value, a.Now()); err != nil {
			return fmt.Errorf("%w: %w", errBadSince, err)
		}
	}
	object, err := a.Store.Object(r.Context(), id, since)
	if err != nil {
		return err
	}
	respond.JSON(w, http.StatusOK, object)
	return nil
}

func (a *API) readFailed(w http.ResponseWriter, r *http.Request, err error) {
	switch {
	case errors.Is(err, query.ErrNotFound):
		respond.Error(w, http.StatusNotFound, err.Error())
	case errors.Is(err, store.ErrTriageChanged), errors.Is(err, store.ErrStillSending):
		respond.Error(w, http.StatusConflict, err.Error())
	case errors.Is(err, store.ErrBadTriage), errors.Is(err, store.ErrBadRetirement), errors.Is(err, errBadSince):
		respond.Error(w, http.StatusBadRequest, err.Error())
	case errors.Is(err, query.ErrBadCursor):
		respond.Error(w, http.StatusBadRequest, "cursor: "+err.Error())
	default:
		if !errors.Is(err, context.Canceled) {
			a.Logger.Warn("cannot read from the database", zap.String("path", r.URL.Path), zap.Error(err))
		}
		status, cause := explainFailure(err)
		if errors.Is(err, store.ErrUnconfirmed) {
			cause = "cannot tell whether it was saved: " + cause
		} else if r.Method == http.MethodPost {
			cause = "nothing was saved: " + cause
		}
		respond.Error(w, status, cause)
	}
}

// explainFailure answers 503 only where trying again may help. It never quotes the error.
func explainFailure(err error) (status int, cause string) {
	switch failure := store.FailureOf(err); {
	case failure == store.Unreachable, errors.Is(err, context.Canceled):
		return http.StatusServiceUnavailable, "the database cannot be read: try again"
	case failure == store.TimedOut:
		return http.StatusServiceUnavailable, "the database did not answer in time: try again"
	case failure == store.Refused:
		return http.StatusServiceUnavailable, "the database refused the request: the server's log has the cause"
	case failure == store.Damaged:
		return http.StatusInternalServerError, "the stored data is damaged, or is from a newer loopwatch: the server's log has the cause"
	default:
		return http.StatusInternalServerError, "loopwatch failed: the server's log has the cause"
	}
}
