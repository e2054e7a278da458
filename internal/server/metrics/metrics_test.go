package metrics

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

type databaseFunc func(context.Context) (query.Totals, error)

func (f databaseFunc) Totals(ctx context.Context, _ int) (query.Totals, error) { return f(ctx) }

func (databaseFunc) AlertData(context.Context, int, int) (query.AlertData, error) {
	return query.AlertData{}, nil
}

func (databaseFunc) Usage(context.Context, int) ([]query.ClusterUsage, error) { return nil, nil }

func holding(totals query.Totals) *Metrics {
	return New(databaseFunc(func(context.Context) (query.Totals, error) { return totals, nil }), "v1.2.3", Alerting{}, zap.NewNop())
}

func scrape(t *testing.T, m *Metrics, want ...string) string {
	t.Helper()
	reply := httptest.NewRecorder()
	m.Handler().ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	for _, line := range want {
		if !strings.Contains(reply.Body.String(), "\n"+line+"\n") {
			t.Errorf("the scrape lacks %s", line)
		}
	}
	return reply.Body.String()
}

func TestScrape(t *testing.T) {
	m := holding(query.Totals{
		Controllers: []query.ControllerTotal{{Cluster: "east", Controller: "buoy", Reconciles: 40}, {Cluster: "east", Controller: "a\"\nb", Conflicts: 2}},
		Open:        []query.OpenTotal{{Cluster: "east", Controller: "buoy", Type: rules.TypeHotLoop, Severity: model.SeverityWarning, Incidents: 3}},
	})
	m.CountRecords(model.Outcomes{Used: 5, TooLarge: 1})
	m.Instrument("logs", "503")(http.NotFoundHandler()).ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", nil))

	text := scrape(t, m,
		`loopwatch_database_up 1`,
		`loopwatch_records_total{outcome="used"} 5`,
		`loopwatch_records_total{outcome="malformed"} 0`,
		`loopwatch_records_total{outcome="too_large"} 1`,
		`loopwatch_reconciles_total{cluster="east",controller="buoy"} 40`,
		`loopwatch_conflicts_total{cluster="east",controller="a\"\nb"} 2`,
		`loopwatch_incidents_open{cluster="east",controller="buoy",severity="warning",type="hot-loop"} 3`,
		`loopwatch_incidents_open{cluster="east",controller="buoy",severity="critical",type="conflict"} 0`,
		`loopwatch_http_requests_total{code="404",handler="logs"} 1`,
		`loopwatch_http_requests_total{code="503",handler="logs"} 0`,
	)
	if problems, err := promlint.New(strings.NewReader(text)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v, %v", problems, err)
	}
}

func TestAnOmittedSeriesIsNotShownAsZero(t *testing.T) {
	m := holding(query.Totals{Controllers: []query.ControllerTotal{{Cluster: "east", Controller: "buoy"}}, OpenOmitted: 4})
	if text := scrape(t, m, `loopwatch_series_omitted{metric="loopwatch_incidents_open"} 4`); strings.Contains(text, "loopwatch_incidents_open{") {
		t.Error("the scrape claims a count that it does not know")
	}
}

func TestAStalledDatabaseLeavesItsMetricsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stalled := databaseFunc(func(ctx context.Context) (query.Totals, error) {
			<-ctx.Done()
			return query.Totals{}, errors.New("no answer")
		})
		text := scrape(t, New(stalled, "v1.2.3", Alerting{}, zap.NewNop()), `loopwatch_database_up 0`, `loopwatch_records_total{outcome="used"} 0`)
		if strings.Contains(text, "loopwatch_incidents_open") {
			t.Error("the scrape reports incidents that it could not read")
		}
	})
}

type openProblems struct {
	databaseFunc
	problems []query.OpenProblem
}

func (d openProblems) AlertData(context.Context, int, int) (query.AlertData, error) {
	return query.AlertData{Problems: d.problems}, nil
}

func TestAWidespreadProblemPagesOnlyOnRequest(t *testing.T) {
	database := openProblems{
		databaseFunc: func(context.Context) (query.Totals, error) { return query.Totals{}, nil },
		problems: []query.OpenProblem{
			{Type: rules.TypeErrorLoop, Severity: model.SeverityWarning, Objects: 50, Alert: query.Alert{Type: rules.TypeErrorLoop}},
		},
	}
	// The page comes first, to show that a scrape leaves what it read unchanged.
	for _, c := range []struct {
		pageAt uint32
		want   string
	}{{50, "critical"}, {51, "warning"}, {0, "warning"}} {
		text := scrape(t, New(database, "v1.2.3", Alerting{PageAtObjects: c.pageAt}, zap.NewNop()))
		if strings.Count(text, `severity="`+c.want+`",type="error-loop"} 50`) != 2 {
			t.Errorf("paging at %d objects: the problem and its alert are not both %s", c.pageAt, c.want)
		}
	}
}
