package web

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
)

const markup = `<script>alert(1)</script>`

// hostileReader has markup in all that can come from a log, under id 1.
type hostileReader struct{ err error }

func hostileIncident() model.Incident {
	return model.Incident{
		ID: 1, Object: model.Object{Key: model.Key{Name: markup}}, Operator: markup, Controller: markup, Site: markup,
		Error: markup, Summary: markup, Advice: markup, Writers: []string{markup}, Images: []string{markup}, PerMinute: new(30.0),
		Evidence: []model.Evidence{{Source: markup, Text: markup}},
	}
}

func (r hostileReader) Overview(context.Context) (store.Overview, error) {
	return store.Overview{}, r.err
}

func (r hostileReader) Objects(context.Context, store.Query) (store.Page[model.ObjectSummary], error) {
	return store.Page[model.ObjectSummary]{Items: []model.ObjectSummary{{Object: hostileIncident().Object, Operator: markup}}}, r.err
}

func (r hostileReader) Incidents(context.Context, store.Query) (store.Page[model.Incident], error) {
	return store.Page[model.Incident]{Items: []model.Incident{hostileIncident()}, Next: "more"}, r.err
}

func (r hostileReader) Problems(context.Context, store.Query) (store.Page[model.Problem], error) {
	return store.Page[model.Problem]{Items: []model.Problem{{Controller: markup}}, Next: "more"}, r.err
}

func (r hostileReader) Incident(context.Context, model.ID) (model.Incident, error) {
	return hostileIncident(), r.err
}

func (r hostileReader) Problem(context.Context, model.ID) (store.ProblemDetail, error) {
	return store.ProblemDetail{Problem: model.Problem{Summary: markup}, WorstIncidents: []model.Incident{hostileIncident()}}, r.err
}

func get(t *testing.T, reader Reader, path string) *httptest.ResponseRecorder {
	t.Helper()
	pages, err := New(reader, time.Now, zap.NewNop())
	if err != nil {
		t.Fatal(err)
	}
	router, reply := chi.NewRouter(), httptest.NewRecorder()
	pages.Routes(router)
	router.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
	return reply
}

func TestLogTextStaysText(t *testing.T) {
	for _, path := range []string{"/", "/incidents/0000000000000001", "/problems/0000000000000001"} {
		reply := get(t, hostileReader{}, path)
		if page := reply.Body.String(); reply.Code != http.StatusOK || strings.Contains(page, "<script") || !strings.Contains(page, "&lt;script&gt;") {
			t.Errorf("%s: got %d\n%s", path, reply.Code, page)
		}
		if !strings.HasPrefix(reply.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s has no strict policy", path)
		}
	}
}

func TestStatuses(t *testing.T) {
	for _, test := range []struct {
		path   string
		err    error
		status int
		says   string
	}{
		{"/static/style.css", nil, 200, "color-scheme"},
		{"/incidents/0000000000000002", nil, 307, "/incidents/0000000000000001"},
		{"/incidents/nonsense", nil, 404, "Not found"},
		{"/problems/0000000000000001", store.ErrNotFound, 404, "Not found"},
		{"/", errors.New("hunter2"), 503, "Cannot tell"},
	} {
		reply := get(t, hostileReader{test.err}, test.path)
		if page := reply.Body.String(); reply.Code != test.status || !strings.Contains(page, test.says) || strings.Contains(page, "hunter2") {
			t.Errorf("%s: got %d, want %d with %q\n%s", test.path, reply.Code, test.status, test.says, page)
		}
	}
}

func TestVerdict(t *testing.T) {
	now := time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC)
	old := now.Add(-time.Hour)
	for want, overview := range map[string]store.Overview{
		"No logs yet": {},
		"Cannot tell: no line has named an object":    {Lines: 9, LastArrival: &now},
		"Cannot tell: logs have stopped arriving":     {Lines: 9, Used: 9, LastArrival: &old},
		"Nothing in the logs needs attention now":     {Lines: 9, Used: 9, LastArrival: &now},
		"2 problems worth a ticket, nothing critical": {Warning: 2, LastArrival: &now},
		"Act now: 1 critical problem and 2 warnings":  {Critical: 1, Warning: 2, LastArrival: &old},
	} {
		if got := judge(overview, now).Headline; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
