package query_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

// pageThrough returns the ids of a whole list, and calls between after each page.
func pageThrough[T any](t *testing.T, read func(context.Context, query.Query) (query.Page[T], error), q query.Query, id func(T) model.ID, between func()) []model.ID {
	t.Helper()
	var ids []model.ID
	for range 100 {
		page, err := read(t.Context(), q)
		if err != nil {
			t.Fatal(err)
		}
		for _, item := range page.Items {
			ids = append(ids, id(item))
		}
		if q.Cursor = page.Next; q.Cursor == "" {
			return ids
		}
		between()
	}
	t.Fatal("the list has no last page")
	return nil
}

func listedObjectID(o model.ObjectSummary) model.ID { return o.ID }

func TestEveryFilterWorksOnEveryList(t *testing.T) {
	s := storeHolding(t, threeProblems)
	for name, test := range map[string]struct {
		q    query.Query
		want []model.ID
	}{
		"none":          {query.Query{}, []model.ID{1, 2, 3}},
		"ranked":        {query.Query{Ranked: true}, []model.ID{2, 3, 1}},
		"cluster":       {query.Query{Filter: query.Filter{Cluster: "east"}}, []model.ID{1, 2}},
		"namespace":     {query.Query{Filter: query.Filter{Namespace: "coast"}}, []model.ID{1}},
		"name":          {query.Query{Filter: query.Filter{Name: "south"}}, []model.ID{3}},
		"kind":          {query.Query{Filter: query.Filter{Kind: "BUOY"}}, []model.ID{1}},
		"resource":      {query.Query{Filter: query.Filter{Kind: "secrets"}}, []model.ID{2}},
		"operator":      {query.Query{Filter: query.Filter{Operator: "dock-operator"}}, []model.ID{2}},
		"controller":    {query.Query{Filter: query.Filter{Controller: "buoy"}}, []model.ID{1}},
		"type":          {query.Query{Filter: query.Filter{Type: model.TypeConflict}}, []model.ID{1, 3}},
		"cause":         {query.Query{Filter: query.Filter{Cause: model.CauseStaleCache}}, []model.ID{1}},
		"severities":    {query.Query{Filter: query.Filter{Severities: []model.Severity{model.SeverityWarning, model.SeverityCritical}}}, []model.ID{2, 3}},
		"open":          {query.Query{Filter: query.Filter{State: model.StateOpen}}, []model.ID{1, 2}},
		"resolved":      {query.Query{Filter: query.Filter{State: model.StateResolved}}, []model.ID{3}},
		"problem":       {query.Query{Filter: query.Filter{Problem: new(model.ID(2))}}, []model.ID{2}},
		"object":        {query.Query{Filter: query.Filter{Object: new(model.ID(3))}}, []model.ID{3}},
		"since":         {query.Query{Filter: query.Filter{Since: 200}}, []model.ID{2, 3}},
		"text":          {query.Query{Filter: query.Filter{Text: "NORT"}}, []model.ID{1}},
		"literal text":  {query.Query{Filter: query.Filter{Text: "_"}}, []model.ID{2}},
		"literal kind":  {query.Query{Filter: query.Filter{Kind: "b%"}}, nil},
		"backslash":     {query.Query{Filter: query.Filter{Text: `\`}}, nil},
		"quote in text": {query.Query{Filter: query.Filter{Text: "') OR true --"}}, nil},
		"together":      {query.Query{Filter: query.Filter{Cluster: "east", Type: model.TypeConflict, Kind: "buoy"}}, []model.ID{1}},
	} {
		test.q.Limit = 1
		for list, got := range map[string][]model.ID{
			"objects":   pageThrough(t, s.Objects, test.q, listedObjectID, func() {}),
			"incidents": pageThrough(t, s.Incidents, test.q, func(i model.Incident) model.ID { return i.ID }, func() {}),
			"problems":  pageThrough(t, s.Problems, test.q, func(p model.Problem) model.ID { return p.ID }, func() {}),
		} {
			if !slices.Equal(got, test.want) {
				t.Errorf("%s, %s: got %v, want %v", list, name, got, test.want)
			}
		}
	}
}

func TestPagingSurvivesTiesAndGrowingCounts(t *testing.T) {
	s := storeHolding(t, `
		INSERT INTO objects (id, ledger, cluster, name, reconciles, conflicts, failures, heat, first_seen, last_seen)
		SELECT n, n, 'east', 'buoy-' || n, 4 + n % 2, 0, 0, 3, 1, 1 FROM generate_series(1, 7) AS n`)

	got := pageThrough(t, s.Objects, query.Query{Ranked: true, Limit: 3}, listedObjectID, func() {})
	if want := []model.ID{1, 3, 5, 7, 2, 4, 6}; !slices.Equal(got, want) {
		t.Errorf("ranked: got %v, want %v", got, want)
	}
	got = pageThrough(t, s.Objects, query.Query{Limit: 2}, listedObjectID, func() {
		if _, err := s.pool.Exec(t.Context(), `UPDATE objects SET reconciles = reconciles * id`); err != nil {
			t.Fatal(err)
		}
	})
	if want := []model.ID{1, 2, 3, 4, 5, 6, 7}; !slices.Equal(got, want) {
		t.Errorf("by id: got %v, want %v", got, want)
	}
}

func TestASearchThatLeavesObjectsOutSaysSo(t *testing.T) {
	s := storeHolding(t, `
		INSERT INTO objects (id, ledger, cluster, namespace, name, reconciles, conflicts, failures, heat, first_seen, last_seen)
		SELECT n, n, 'east', 'coast', 'buoy-' || n, 2, 0, 0, 2, 1, 1 FROM generate_series(1, 20000) AS n
		UNION ALL SELECT 0, 0, 'east', 'pier', 'quiet', 1, 0, 0, 1, 1, 1`)
	for _, test := range []struct {
		filter  query.Filter
		found   int
		partial bool
	}{
		{query.Filter{Text: "quiet"}, 0, true},
		{query.Filter{Text: "buoy-19999"}, 1, true},
		{query.Filter{Text: "quiet", Namespace: "pier"}, 1, false},
		{query.Filter{Text: "buoy-19999", Namespace: "coast"}, 1, false},
		{query.Filter{Name: "quiet"}, 1, false},
	} {
		page, err := s.Objects(t.Context(), query.Query{Filter: test.filter})
		if err != nil || len(page.Items) != test.found || page.Partial != test.partial {
			t.Errorf("%+v: got %d items, partial %t, %v", test.filter, len(page.Items), page.Partial, err)
		}
	}
}

func TestListedObjectsTellEmptyFromUnknown(t *testing.T) {
	page, err := storeHolding(t, threeProblems).Objects(t.Context(), query.Query{})
	if err != nil {
		t.Fatal(err)
	}
	core, bare := page.Items[1], page.Items[2]
	if core.Group != model.Stated("") || core.Namespace != model.Stated("") || bare.Group.Known || bare.Namespace.Known {
		t.Errorf("got %+v and %+v", core.Object, bare.Object)
	}
}

func TestReadingByID(t *testing.T) {
	s := storeHolding(t, threeProblems)
	merged, err := s.Incident(t.Context(), 9)
	if err != nil || merged.ID != 2 || merged.Problem != 2 || len(merged.Evidence) != 1 {
		t.Errorf("merged incident: got %+v, %v", merged, err)
	}
	problem, err := s.Problem(t.Context(), 3)
	if err != nil || problem.State != model.StateResolved || len(problem.WorstIncidents) != 1 || problem.WorstIncidents[0].Evidence[0].Text != "line 3" {
		t.Errorf("problem: got %+v, %v", problem, err)
	}
	if _, err := s.Incident(t.Context(), 4); !errors.Is(err, query.ErrNotFound) {
		t.Errorf("unknown incident: got %v", err)
	}
	if _, err := s.Problem(t.Context(), 4); !errors.Is(err, query.ErrNotFound) {
		t.Errorf("problem with no incident: got %v", err)
	}
}

func TestTotalsKeepTheLargestAndCountTheRest(t *testing.T) {
	s := storeHolding(t, threeProblems+`
		INSERT INTO counters (cluster, controller, reconciles, conflicts) VALUES
		('east', repeat('x', 200) || 'a', 30, 1), ('east', repeat('x', 200) || 'b', 30, 1), ('west', '', 70, 7)`)
	got, err := s.Totals(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	want := query.Totals{
		Controllers:        []query.ControllerTotal{{Cluster: "west", Controller: "unknown", Reconciles: 70, Conflicts: 7}},
		Open:               []query.OpenTotal{{Cluster: "east", Controller: "dock", Type: model.TypeHotLoop, Severity: model.SeverityWarning, Incidents: 1}},
		ControllersOmitted: 1,
		OpenOmitted:        1,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOverviewGoesByCurrentSeverity(t *testing.T) {
	got, err := storeHolding(t, threeProblems).Overview(t.Context())
	if want := (query.Overview{Warning: 1}); err != nil || got != want {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}
