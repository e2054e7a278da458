package query_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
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
	for raw, want := range map[string][]model.ID{
		"":                                     {1, 2, 3},
		"cluster=east":                         {1, 2},
		"namespace=coast":                      {1},
		"name=south":                           {3},
		"kind=BUOY":                            {1},
		"kind=secrets":                         {2},
		"kind=b%25":                            nil,
		"operator=dock-operator":               {2},
		"controller=buoy":                      {1},
		"type=conflict":                        {1, 3},
		"cause=stale-cache":                    {1},
		"severity=warning,critical":            {2, 3},
		"state=open":                           {1, 2},
		"state=resolved":                       {3},
		"problem=0000000000000002":             {2},
		"object=0000000000000003":              {3},
		"since=800ns":                          {2, 3},
		"until=1000ns":                         nil,
		"until=999ns":                          {1, 2, 3},
		"current_severity=warning":             {2},
		"current_severity=critical":            nil,
		"triage=new,muted":                     {1, 2, 3},
		"triage=muted":                         nil,
		"q=buoy/north":                         {1},
		"q=Buoy coast/north":                   {1},
		"q=buoys.tides.test/nor":               {1},
		"q=secret/north":                       nil,
		"since=1970-01-01T00:00:00.0000003Z":   {2, 3},
		"q=NORT":                               {1},
		"q=_":                                  {2},
		`q=\`:                                  nil,
		"q=$1":                                 nil,
		"q=') OR true --":                      nil,
		"cluster=east&type=conflict&kind=buoy": {1},
		"namespace=coast&state=open&q=north":   {1},
	} {
		for _, order := range []query.Order{query.ByID, query.ByRank} {
			q := query.Query{Filter: filterOf(t, raw), Order: order, Limit: 1}
			if order == query.ByRank {
				want = slices.DeleteFunc([]model.ID{2, 3, 1}, func(id model.ID) bool { return !slices.Contains(want, id) })
			}
			for list, got := range map[string][]model.ID{
				"objects":   pageThrough(t, s.Objects, q, listedObjectID, func() {}),
				"incidents": pageThrough(t, s.Incidents, q, func(i model.Incident) model.ID { return i.ID }, func() {}),
				"problems":  pageThrough(t, s.Problems, q, func(p model.Problem) model.ID { return p.ID }, func() {}),
			} {
				if !slices.Equal(got, want) {
					t.Errorf("%s, %s: got %v, want %v", list, raw, got, want)
				}
			}
		}
	}
}

func TestSourcesTakeSomeFiltersAndRefuseTheRest(t *testing.T) {
	s := storeHolding(t, `
		INSERT INTO sources (id, cluster, namespace, name, lines, used, last_line, arrived) VALUES
			(1, 'east', 'coast', 'pruner', 9, 9, 100, now()), (2, 'west', 'pier', 'picker', 9, 9, 300, now())`)
	for _, raw := range []string{"cluster=west", "namespace=pier", "name=picker", "operator=picker", "since=800ns", "q=IER/p"} {
		page, err := s.Sources(t.Context(), query.Query{Filter: filterOf(t, raw)})
		if err != nil || len(page.Items) != 1 || page.Items[0].Name != "picker" {
			t.Errorf("%s: got %+v, %v", raw, page.Items, err)
		}
	}
	if _, err := s.Sources(t.Context(), query.Query{Filter: filterOf(t, "kind=Buoy")}); err == nil {
		t.Error("a filter that does not apply was ignored")
	}
}

func TestPagingSurvivesTiesAndGrowingCounts(t *testing.T) {
	s := storeHolding(t, `
		INSERT INTO objects (id, ledger, cluster, name, reconciles, conflicts, failures, heat, first_seen, last_seen)
		SELECT n, n, 'east', 'buoy-' || n, 4 + n % 2, 0, 0, 3, 1, 1 FROM generate_series(1, 7) AS n`)

	got := pageThrough(t, s.Objects, query.Query{Order: query.ByRank, Limit: 3}, listedObjectID, func() {})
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
		{filterOf(t, "q=quie"), 0, true},
		{filterOf(t, "q=quiet"), 1, true},
		{filterOf(t, "q=buoy-19999"), 1, true},
		{filterOf(t, "q=quiet&namespace=pier"), 1, false},
		{filterOf(t, "q=buoy-19999&namespace=coast"), 1, false},
		{filterOf(t, "name=quiet"), 1, false},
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
		Open:               []query.OpenTotal{{Cluster: "east", Controller: "dock", Type: rules.TypeHotLoop, Severity: model.SeverityWarning, Incidents: 1}},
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
