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

	"github.com/loopwatch/loopwatch/internal/format"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
)

//go:embed templates static
var files embed.FS

const (
	queryTimeout = 10 * time.Second
	// contentPolicy allows no script at all: pages quote logs, which anyone may have written to.
	contentPolicy = "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

// Reader is what the pages need of the store.
type Reader interface {
	Overview(context.Context) (store.Overview, error)
	Objects(context.Context, store.Query) (store.Page[model.ObjectSummary], error)
	Incidents(context.Context, store.Query) (store.Page[model.Incident], error)
	Problems(context.Context, store.Query) (store.Page[model.Problem], error)
	Incident(context.Context, model.ID) (model.Incident, error)
	Problem(context.Context, model.ID) (store.ProblemDetail, error)
}

// Pages renders the dashboard.
type Pages struct {
	reader    Reader
	now       func() time.Time
	logger    *zap.Logger
	templates *template.Template
}

// New parses the templates.
func New(reader Reader, now func() time.Time, logger *zap.Logger) (*Pages, error) {
	templates, err := template.New("").Funcs(template.FuncMap{
		"count":  format.Count[int64],
		"plural": format.Plural[int64],
		"rate":   format.Rate,
		"span":   format.Span,
		"time":   format.Time,
		"ago":    func(t model.Time) string { return format.Ago(t, now()) },
		"unit":   countedUnit,
	}).ParseFS(files, "templates/*.html")
	if err != nil {
		return nil, fmt.Errorf("parse the page templates: %w", err)
	}
	return &Pages{reader: reader, now: now, logger: logger, templates: templates}, nil
}

// countedUnit names what an incident's count is of.
func countedUnit(t model.IncidentType) string {
	if t == model.TypeConflict {
		return "conflict"
	}
	return "pass"
}

// Routes adds the pages and their assets.
func (p *Pages) Routes(r chi.Router) {
	r.Get("/", p.page(p.overview))
	r.Get("/incidents/{id}", p.page(p.incident))
	r.Get("/problems/{id}", p.page(p.problem))
	r.Get("/static/{file}", func(w http.ResponseWriter, r *http.Request) {
		protect(w.Header())
		http.ServeFileFS(w, r, files, "static/"+chi.URLParam(r, "file"))
	})
}

type errorPage struct{ Title, Detail string }

// NotFound shows the page for an address that leads nowhere.
func (p *Pages) NotFound(w http.ResponseWriter, _ *http.Request) {
	p.render(w, http.StatusNotFound, "error.html", errorPage{
		"Not found", "Nothing is at this address. An incident can be withdrawn when late evidence shows it to be mistaken.",
	})
}

// page gives a handler its deadline, and turns its error into a page.
func (p *Pages) page(show func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), queryTimeout)
		defer cancel()
		switch err := show(w, r.WithContext(ctx)); {
		case err == nil, errors.Is(err, context.Canceled):
		case errors.Is(err, store.ErrNotFound):
			p.NotFound(w, r)
		default:
			p.logger.Warn("cannot read from the database", zap.String("path", r.URL.Path), zap.Error(err))
			p.render(w, http.StatusServiceUnavailable, "error.html", errorPage{
				"Cannot tell", "The database cannot be read. The server's log has the cause.",
			})
		}
	}
}

// render buffers the page, so that a failure cannot leave half of one.
func (p *Pages) render(w http.ResponseWriter, status int, name string, data any) {
	var page bytes.Buffer
	if err := p.templates.ExecuteTemplate(&page, name, data); err != nil {
		p.logger.Error("cannot render a page", zap.String("template", name), zap.Error(err))
		http.Error(w, "The page cannot be shown. The server's log has the cause.", http.StatusInternalServerError)
		return
	}
	protect(w.Header())
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // fails only once the browser has gone
}

func protect(header http.Header) {
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
}
