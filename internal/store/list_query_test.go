package store

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/model"
)

// pageThrough returns the ids of a whole list, and calls between after each page.
func pageThrough[T any](t *testing.T, read func(context.Context, Query) (Page[T], error), q Query, id func(T) model.ID, between func()) []model.ID {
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
	s := storeHolding(t, threeStories)
	for name, test := range map[string]struct {
		query Query
		want  []model.ID
	}{
		"none":          {Query{}, []model.ID{1, 2, 3}},
		"ranked":        {Query{Ranked: true}, []model.ID{2, 3, 1}},
		"cluster":       {Query{Filter: Filter{Cluster: "east"}}, []model.ID{1, 2}},
		"namespace":     {Query{Filter: Filter{Namespace: "coast"}}, []model.ID{1}},
		"name":          {Query{Filter: Filter{Name: "south"}}, []model.ID{3}},
		"kind":          {Query{Filter: Filter{Kind: "BUOY"}}, []model.ID{1}},
		"resource":      {Query{Filter: Filter{Kind: "secrets"}}, []model.ID{2}},
		"operator":      {Query{Filter: Filter{Operator: "dock-operator"}}, []model.ID{2}},
		"controller":    {Query{Filter: Filter{Controller: "buoy"}}, []model.ID{1}},
		"type":          {Query{Filter: Filter{Type: model.TypeConflict}}, []model.ID{1, 3}},
		"cause":         {Query{Filter: Filter{Cause: model.CauseStaleCache}}, []model.ID{1}},
		"severities":    {Query{Filter: Filter{Severities: []model.Severity{model.SeverityWarning, model.SeverityCritical}}}, []model.ID{2, 3}},
		"open":          {Query{Filter: Filter{State: model.StateOpen}}, []model.ID{1, 2}},
		"resolved":      {Query{Filter: Filter{State: model.StateResolved}}, []model.ID{3}},
		"problem":       {Query{Filter: Filter{Problem: new(model.ID(2))}}, []model.ID{2}},
		"object":        {Query{Filter: Filter{Object: new(model.ID(3))}}, []model.ID{3}},
		"since":         {Query{Filter: Filter{Since: 200}}, []model.ID{2, 3}},
		"text":          {Query{Filter: Filter{Text: "NORT"}}, []model.ID{1}},
		"literal text":  {Query{Filter: Filter{Text: "_"}}, []model.ID{2}},
		"literal kind":  {Query{Filter: Filter{Kind: "b%"}}, nil},
		"backslash":     {Query{Filter: Filter{Text: `\`}}, nil},
		"quote in text": {Query{Filter: Filter{Text: "') OR true --"}}, nil},
		"together":      {Query{Filter: Filter{Cluster: "east", Type: model.TypeConflict, Kind: "buoy"}}, []model.ID{1}},
	} {
		test.query.Limit = 1
		for list, got := range map[string][]model.ID{
			"objects":   pageThrough(t, s.Objects, test.query, listedObjectID, func() {}),
			"incidents": pageThrough(t, s.Incidents, test.query, func(i model.Incident) model.ID { return i.ID }, func() {}),
			"problems":  pageThrough(t, s.Problems, test.query, func(p model.Problem) model.ID { return p.ID }, func() {}),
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

	got := pageThrough(t, s.Objects, Query{Ranked: true, Limit: 3}, listedObjectID, func() {})
	if want := []model.ID{1, 3, 5, 7, 2, 4, 6}; !slices.Equal(got, want) {
		t.Errorf("ranked: got %v, want %v", got, want)
	}
	got = pageThrough(t, s.Objects, Query{Limit: 2}, listedObjectID, func() {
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
		filter  Filter
		found   int
		partial bool
	}{
		{Filter{Text: "quiet"}, 0, true},
		{Filter{Text: "buoy-19999"}, 1, true},
		{Filter{Text: "quiet", Namespace: "pier"}, 1, false},
		{Filter{Text: "buoy-19999", Namespace: "coast"}, 1, false},
		{Filter{Name: "quiet"}, 1, false},
	} {
		page, err := s.Objects(t.Context(), Query{Filter: test.filter})
		if err != nil || len(page.Items) != test.found || page.Partial != test.partial {
			t.Errorf("%+v: got %d items, partial %t, %v", test.filter, len(page.Items), page.Partial, err)
		}
	}
}

func TestListedObjectsTellEmptyFromUnknown(t *testing.T) {
	page, err := storeHolding(t, threeStories).Objects(t.Context(), Query{})
	if err != nil {
		t.Fatal(err)
	}
	core, bare := page.Items[1], page.Items[2]
	if core.Group != model.Stated("") || core.Namespace != model.Stated("") || bare.Group.Known || bare.Namespace.Known {
		t.Errorf("got %+v and %+v", core.Object, bare.Object)
	}
}

func TestReadingByID(t *testing.T) {
	s := storeHolding(t, threeStories)
	merged, err := s.Incident(t.Context(), 9)
	if err != nil || merged.ID != 2 || merged.Problem != 2 || len(merged.Evidence) != 1 {
		t.Errorf("merged incident: got %+v, %v", merged, err)
	}
	problem, err := s.Problem(t.Context(), 3)
	if err != nil || problem.State != model.StateResolved || len(problem.WorstIncidents) != 1 || problem.WorstIncidents[0].Evidence[0].Text != "line 3" {
		t.Errorf("problem: got %+v, %v", problem, err)
	}
	if _, err := s.Incident(t.Context(), 4); !errors.Is(err, ErrNotFound) {
		t.Errorf("unknown incident: got %v", err)
	}
	if _, err := s.Problem(t.Context(), 4); !errors.Is(err, ErrNotFound) {
		t.Errorf("problem with no incident: got %v", err)
	}
}

func TestTotalsKeepTheLargestAndCountTheRest(t *testing.T) {
	s := storeHolding(t, threeStories+`
		INSERT INTO counters (cluster, controller, reconciles, conflicts) VALUES
		('east', repeat('x', 200) || 'a', 30, 1), ('east', repeat('x', 200) || 'b', 30, 1), ('west', '', 70, 7)`)
	got, err := s.Totals(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	want := Totals{
		Controllers:        []ControllerTotal{{"west", "unknown", 70, 7}},
		Open:               []OpenTotal{{"east", "dock", model.TypeHotLoop, model.SeverityWarning, 1}},
		ControllersOmitted: 1,
		OpenOmitted:        1,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOverviewGoesByCurrentSeverity(t *testing.T) {
	got, err := storeHolding(t, threeStories).Overview(t.Context())
	if want := (Overview{Warning: 1}); err != nil || got != want {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}
