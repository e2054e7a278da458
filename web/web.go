// Package web serves the pages, from templates and assets that are built into the program.
package web

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/detect/verdict"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/server/access"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

//go:embed templates static
var files embed.FS

const (
	queryTimeout = 10 * time.Second
	// contentPolicy allows nothing inline: pages quote logs, which anyone may have written to.
	contentPolicy = "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; " +
		"base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

// Store is what the pages need of the database.
type Store interface {
	Overview(context.Context) (query.Overview, error)
	Verdict(ctx context.Context, cluster string) (verdict.Verdict, error)
	Clusters(context.Context) ([]string, error)
	ProblemsByAlertState(context.Context, query.AlertState, query.Query) (query.Page[query.MatchedProblem], error)
	HarmlessConflicts(context.Context, query.Filter, int) ([]query.Harmless, error)
	Trends(context.Context, []model.ID, time.Duration) (map[model.ID]query.Trend, error)
	Problem(context.Context, model.ID) (query.ProblemDetail, error)
	ReplaceTriage(ctx context.Context, id model.ID, was *model.Triage, triage model.Triage) (query.ProblemDetail, error)
	ClusterStates(context.Context) ([]query.Cluster, error)
	RetireCluster(ctx context.Context, cluster, reason, by string) error
	RestoreCluster(ctx context.Context, cluster string) error
	RetireCollector(context.Context, model.ID) error
	Incidents(context.Context, query.Query) (query.Page[model.Incident], error)
	Incident(context.Context, model.ID) (model.Incident, error)
	Objects(context.Context, query.Query) (query.Page[model.ObjectSummary], error)
	ObjectsNamed(context.Context, query.Filter, int) ([]query.NamedObject, error)
	Object(context.Context, model.ID, model.Time) (query.ObjectDetail, error)
	Sources(context.Context, query.Query) (query.Page[coverage.Source], error)
}

// Pages renders the dashboard.
type Pages struct {
	logsURL   LogsURL
	store     Store
	now       func() time.Time
	logger    *zap.Logger
	templates *template.Template
}

// New parses the templates.
func New(from Store, logsURL LogsURL, now func() time.Time, logger *zap.Logger) (*Pages, error) {
	templates, err := template.New("").Funcs(functions(now)).ParseFS(files, "templates/*.html")
	if err != nil {
		return nil, fmt.Errorf("parse the page templates: %w", err)
	}
	return &Pages{store: from, logsURL: logsURL, now: now, logger: logger, templates: templates}, nil
}

// Routes adds the pages and their assets.
func (p *Pages) Routes(r chi.Router) {
	r.Get("/", p.page(p.overview))
	r.Get("/problems/{id}", p.page(p.problem))
	p.form(r, "/problems/{id}/triage", p.triage)
	r.Get("/incidents", p.page(p.incidents))
	r.Get("/incidents/{id}", p.page(p.incident))
	r.Get("/objects/{id}", p.page(p.object))
	r.Get("/sources", p.page(p.sources))
	p.form(r, "/sources/retire", p.retire)
	r.Get("/docs/*", p.manual)
	r.Get("/static/{file}", func(w http.ResponseWriter, r *http.Request) {
		setSecurityHeaders(w.Header())
		http.ServeFileFS(w, r, files, "static/"+chi.URLParam(r, "file"))
	})
}

// NotFound shows the page for an address that leads nowhere.
func (p *Pages) NotFound(w http.ResponseWriter, r *http.Request) {
	p.fail(w, r, http.StatusNotFound, "Not found",
		"Nothing is at this address. An incident can be withdrawn when late evidence shows it to be mistaken.")
}

// page gives a handler its deadline, and turns its error into a page.
func (p *Pages) page(show func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), queryTimeout)
		defer cancel()
		switch err := show(w, r.WithContext(ctx)); {
		case err == nil, errors.Is(err, context.Canceled):
		case errors.Is(err, query.ErrNotFound):
			p.NotFound(w, r)
		case errors.Is(err, query.ErrBadCursor):
			p.fail(w, r, http.StatusBadRequest, "Cannot show this", "The address names no page of this list.")
		case errors.Is(err, errBadAddress):
			p.fail(w, r, http.StatusBadRequest, "Cannot show this", sentence(err.Error()))
		default:
			p.logger.Warn("cannot use the database", zap.String("path", r.URL.Path), zap.Error(err))
			status, cause := explainFailure(err)
			p.fail(w, r, status, "Cannot tell: "+cause, "The server's log has the cause.")
		}
	}
}

// explainFailure answers 503 only where trying again may help. It never quotes the error.
func explainFailure(err error) (status int, cause string) {
	switch store.FailureOf(err) {
	case store.Unreachable:
		return http.StatusServiceUnavailable, "the database cannot be reached"
	case store.TimedOut:
		return http.StatusServiceUnavailable, "the database did not answer in time"
	case store.Refused:
		return http.StatusServiceUnavailable, "the database refused the request"
	case store.Damaged:
		return http.StatusInternalServerError, "the stored data is damaged, or is from a newer loopwatch"
	default:
		return http.StatusInternalServerError, "loopwatch failed"
	}
}

type errorPage struct {
	Title, Detail string
	// Temporary is set where trying again may help.
	Temporary bool
	View      view
}

func (p *Pages) fail(w http.ResponseWriter, r *http.Request, status int, title, detail string) {
	p.render(w, r, status, "error.html", errorPage{title, detail, status >= http.StatusInternalServerError, p.viewToKeep(r)})
}

// render buffers the page, so that a failure cannot leave half of one.
func (p *Pages) render(w http.ResponseWriter, r *http.Request, status int, name string, data any) {
	var page, user bytes.Buffer
	if err := errors.Join(
		p.templates.ExecuteTemplate(&page, name, data), p.templates.ExecuteTemplate(&user, "user", access.UserOf(r.Context())),
	); err != nil {
		p.logger.Error("cannot render a page", zap.String("template", name), zap.Error(err))
		http.Error(w, "The page cannot be shown. The server's log has the cause.", http.StatusInternalServerError)
		return
	}
	setSecurityHeaders(w.Header())
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	// The layout sees only its page's data, so the user is added here.
	const endOfBar = "</header>"
	html := bytes.Replace(page.Bytes(), []byte(endOfBar), append(user.Bytes(), endOfBar...), 1)
	// Escaping for HTML lets control characters through, and they can hide or reorder text.
	_, _ = w.Write(format.EscapeHidden(html)) // fails only once the browser has gone
}

func setSecurityHeaders(header http.Header) {
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	// Under no-referrer a form's Origin is "null", which over plain HTTP reads as another site.
	header.Set("Referrer-Policy", "same-origin")
}

func pathID(r *http.Request) (model.ID, error) {
	id, err := model.ParseID(chi.URLParam(r, "id"))
	if err != nil {
		return 0, query.ErrNotFound
	}
	return id, nil
}
