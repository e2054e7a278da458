package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"path"

	"github.com/go-chi/chi/v5"
	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

const maxFormBytes = 16 << 10

// unsavedPage tells that a form has failed.
type unsavedPage struct {
	Title, Cause string
	// Action is where the form was sent, and Back the page that it came from.
	Action, Back string
	// Retry has the form's fields where sending it again may help.
	Retry url.Values
	View  view
}

// form adds the route of a form, which lies directly under the form's page. A GET leads back to that
// page, so that a browser that shows the answer to a failed form can refresh it.
func (p *Pages) form(r chi.Router, pattern string, save func(http.ResponseWriter, *http.Request) error) {
	sameSite := http.NewCrossOriginProtection()
	sameSite.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.fail(w, r, http.StatusForbidden, "Nothing was changed", "The form was sent from another site. Use loopwatch's own page.")
	}))
	r.With(sameSite.Handler).Post(pattern, func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), queryTimeout)
		defer cancel()
		r = r.WithContext(ctx)
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		if err := save(w, r); err != nil && !errors.Is(err, context.Canceled) {
			p.showUnsaved(w, r, err)
		}
	})
	r.Get(pattern, p.backToPage)
}

func (p *Pages) backToPage(w http.ResponseWriter, r *http.Request) {
	http.Redirect(w, r, pageOfForm(r)+p.viewToKeep(r).Kept(), http.StatusSeeOther)
}

func pageOfForm(r *http.Request) string { return path.Dir(path.Clean(r.URL.EscapedPath())) }

func (p *Pages) showUnsaved(w http.ResponseWriter, r *http.Request, err error) {
	v := p.viewToKeep(r)
	page, status := unsavedPage{Title: "Nothing was saved", Action: r.URL.EscapedPath() + v.Kept(), Back: pageOfForm(r) + v.Kept(), View: v}, 0
	switch {
	case errors.Is(err, query.ErrNotFound):
		status, page.Cause = http.StatusNotFound, "what you acted on is no longer there"
	case errors.Is(err, store.ErrBadRetirement):
		status, page.Cause = http.StatusBadRequest, err.Error()
	case errors.Is(err, store.ErrStillSending):
		status, page.Cause = http.StatusConflict, err.Error()
	default:
		p.logger.Warn("cannot save a form", zap.String("path", r.URL.Path), zap.Error(err))
		status, page.Cause = explainFailure(err)
		page.Retry = r.PostForm
	}
	if errors.Is(err, store.ErrUnconfirmed) {
		page.Title = "Cannot tell whether this was saved"
	}
	page.Cause = sentence(page.Cause)
	p.render(w, r, status, "unsaved.html", page)
}
