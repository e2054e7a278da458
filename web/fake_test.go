package web

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"go.uber.org/zap/zaptest"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/detect/verdict"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/server/access"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

const (
	markup = `"><script>alert(1)</script>` + "\x1b[2J\u202e\u0085"
	one    = "0000000000000001"
)

func noon() time.Time { return time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC) }

// fakeStore has markup in all that can come from a log, under id 1.
type fakeStore struct {
	err   error
	empty bool
	// allRetired leaves no cluster to judge.
	allRetired bool
	asked      query.Query
	triaged    model.Triage
	// retired names the last call that retires or restores.
	retired string
}

func markedObject() model.Object {
	return model.Object{Cluster: markup, Type: model.Type{Kind: markup}, Key: model.Key{Namespace: model.Stated(markup), Name: markup}}
}

func markedIncident() model.Incident {
	texts := []string{markup}
	return model.Incident{
		ID: 1, Type: rules.TypeHotLoop, Object: markedObject(), Operator: markup, Controller: markup, Site: markup, Error: markup,
		Summary: markup, Advice: markup, Fix: markup, Writers: texts, Images: texts, Observed: texts, Inferred: texts, Missing: texts,
		PerMinute: new(30.0), Ending: model.EndedSilent, Evidence: []model.Evidence{{Source: markup, Text: markup}},
	}
}

func markedProblem() model.Problem {
	return model.Problem{
		ID: 1, Type: rules.TypeHotLoop, Cluster: markup, Operator: markup, Summary: markup, Advice: markup,
		Images: []string{markup}, FirstSeenIn: "kiln:v1.4.2", GoneSince: &model.ImageRun{Image: "kiln:v1.4.3", Passes: 2000},
		Triage: model.Triage{State: model.TriageRegressed, Reason: markup, By: markup, At: model.At(noon())},
	}
}

func (f *fakeStore) Overview(context.Context) (query.Overview, error) {
	if f.empty || f.allRetired {
		return query.Overview{Retired: f.allRetired}, nil
	}
	return query.Overview{Used: 1, LastArrival: new(noon()), LastLogged: new(noon().Add(-time.Hour)), LastLine: model.At(noon())}, f.err
}

func (f *fakeStore) Verdict(context.Context, string) (verdict.Verdict, error) {
	if f.empty {
		return verdict.Of(verdict.Facts{Empty: true}), nil
	}
	return verdict.Of(verdict.Facts{Blind: []string{"cluster " + markup, "source " + markup}}), f.err
}

func (f *fakeStore) Clusters(context.Context) ([]string, error) {
	return []string{markup, "west"}, f.err
}

func (f *fakeStore) ProblemsByAlertState(context.Context, query.AlertState, query.Query) (query.Page[query.MatchedProblem], error) {
	match := query.MatchedProblem{Problem: markedProblem(), AllObjects: 9, Recovered: 2, Silent: 1}
	match.Severity, match.Objects, match.Incidents = model.SeverityCritical, 3, 3
	return query.Page[query.MatchedProblem]{Items: []query.MatchedProblem{match}}, f.err
}

func (f *fakeStore) ObjectsNamed(_ context.Context, filter query.Filter, _ int) ([]query.NamedObject, error) {
	if filter.Get("q") == "" || filter.Get("q") == "kiln/absent" {
		return nil, f.err
	}
	object := model.ObjectSummary{Object: markedObject()}
	return []query.NamedObject{{ObjectSummary: object, Worst: new(markedIncident())}, {ObjectSummary: object}}, f.err
}

func (f *fakeStore) HarmlessConflicts(context.Context, query.Filter, int) ([]query.Harmless, error) {
	return []query.Harmless{{Cluster: markup, Operator: markup}}, f.err
}

func (f *fakeStore) Trends(context.Context, []model.ID, time.Duration) (map[model.ID]query.Trend, error) {
	return map[model.ID]query.Trend{1: {1, 2}}, f.err
}

func (f *fakeStore) Problem(context.Context, model.ID) (query.ProblemDetail, error) {
	problem := markedProblem()
	if f.triaged.State != "" {
		problem.Triage = f.triaged
	}
	history := []query.TriageChange{{Triage: model.Triage{State: model.TriageResolved, Reason: "earlier", By: markup}, Inherited: true}}
	if problem.Triage.State == model.TriageRegressed {
		seen := model.Triage{State: model.TriageRegressed, At: problem.Triage.At, Reason: "It was seen in " + markup}
		history = append([]query.TriageChange{{Triage: seen}}, history...)
	}
	return query.ProblemDetail{Problem: problem, WorstIncidents: []model.Incident{markedIncident()}, History: history}, f.err
}

func (f *fakeStore) ClusterStates(context.Context) ([]query.Cluster, error) {
	return []query.Cluster{
		{Name: "trial", LastArrival: model.At(noon().Add(-time.Hour))}, {Name: "busy", LastArrival: model.At(noon())},
		{Name: "gone", Retired: &query.Retirement{}}, {Name: markup, Retired: &query.Retirement{Reason: markup, By: markup}},
	}, f.err
}

func (f *fakeStore) RetireCluster(_ context.Context, cluster, reason, by string) error {
	f.retired = strings.Join([]string{"retire", cluster, reason, by}, " ")
	return f.err
}

func (f *fakeStore) RestoreCluster(_ context.Context, cluster string) error {
	f.retired = "restore " + cluster
	return f.err
}

func (f *fakeStore) RetireCollector(_ context.Context, id model.ID) error {
	f.retired = "collector " + id.String()
	return f.err
}

func (f *fakeStore) ReplaceTriage(ctx context.Context, id model.ID, was *model.Triage, triage model.Triage) (query.ProblemDetail, error) {
	if now := markedProblem().Triage; was != nil && (was.State != now.State || was.At != now.At) {
		return query.ProblemDetail{}, store.ErrTriageChanged
	}
	if triage.State == model.TriageMuted && triage.Reason == "" {
		return query.ProblemDetail{}, fmt.Errorf("%w: a mute needs a reason", store.ErrBadTriage)
	}
	f.triaged = triage
	return f.Problem(ctx, id)
}

func (f *fakeStore) Incidents(context.Context, query.Query) (query.Page[model.Incident], error) {
	return query.Page[model.Incident]{Items: []model.Incident{markedIncident()}, Total: 150}, f.err
}

func (f *fakeStore) Incident(context.Context, model.ID) (model.Incident, error) {
	return markedIncident(), f.err
}

func (f *fakeStore) Objects(_ context.Context, q query.Query) (query.Page[model.ObjectSummary], error) {
	f.asked = q
	return query.Page[model.ObjectSummary]{Items: []model.ObjectSummary{{Object: markedObject(), Operator: markup}}, Next: "more"}, f.err
}

func (f *fakeStore) Object(context.Context, model.ID, model.Time) (query.ObjectDetail, error) {
	at := model.At(noon())
	return query.ObjectDetail{ObjectSummary: model.ObjectSummary{Object: markedObject(), Operator: markup}, Timeline: model.Timeline{
		From: at, Until: at,
		Lanes:    []model.TimelineLane{{Name: markup, Failures: [model.TimelineSteps]int64{3}, Restarts: []model.Restart{{Time: at, Pod: markup}}}},
		Lines:    []model.TimelineLine{{Event: "panic", Evidence: model.Evidence{Source: markup, Text: markup + "\u202e"}}},
		Status:   &model.Snapshot{Conditions: []model.Condition{{Type: markup, Message: markup}}, Flags: []model.Flag{{Name: markup}}},
		Outcomes: []model.LastOutcome{{Controller: markup, Failed: true, Error: markup}},
	}}, f.err
}

func (f *fakeStore) Sources(context.Context, query.Query) (query.Page[coverage.Source], error) {
	return query.Page[coverage.Source]{Items: []coverage.Source{{
		Cluster: markup, Name: markup, Kind: coverage.Log, Operator: true, LastArrival: new(noon().Add(-time.Hour)),
		Formats: []model.FormatLines{{Format: model.FormatAudit}}, Gaps: []coverage.Gap{{Effect: markup}},
	}, {
		Cluster: "west", Kind: coverage.Snapshot, Operator: true, LastArrival: new(noon().Add(-time.Hour)), Scan: &model.Heartbeat{Collector: true, Unseen: []string{"May not list " + markup}},
	}}}, f.err
}

// send posts the form, or with none gets the page. Site is the browser's Sec-Fetch-Site.
func (f *fakeStore) send(t *testing.T, path, form, site string) *httptest.ResponseRecorder {
	t.Helper()
	pages, err := New(f, LogsURL{"https://logs.test/?q={name}"}, noon, zaptest.NewLogger(t))
	if err != nil {
		t.Fatal(err)
	}
	method := http.MethodGet
	if form != "" {
		method = http.MethodPost
	}
	request := httptest.NewRequestWithContext(access.WithUser(t.Context(), "night-shift"), method, path, strings.NewReader(form))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Sec-Fetch-Site", site)
	router, reply := chi.NewRouter(), httptest.NewRecorder()
	pages.Routes(router)
	router.ServeHTTP(reply, request)
	return reply
}
