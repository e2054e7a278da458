package query_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

// oneProblem is open in the namespace depot, and has ended on two objects in shop.
const oneProblem = `
CREATE TEMP TABLE given AS SELECT * FROM (VALUES
	(1, 'depot', 'cart-2', 2, 2, 10, 500, 10, 20, NULL, 0, '["packer"]'::jsonb),
	(2, 'shop', 'cart', 3, 0, 3, 40, 100, 200, 'recovered', 400, NULL),
	(3, 'shop', 'till', 2, 0, 2, 7, 600, 700, 'silent', 750, NULL)
) AS v (id, namespace, name, severity, current_severity, harm, count, first_seen, last_seen, ending, ended_at, rivals);
INSERT INTO objects (id, ledger, cluster, kind, namespace, name, operator, reconciles, conflicts, failures, heat, first_seen, last_seen)
SELECT id, id, 'east', 'Crate', namespace, name, 'loader', count, 0, 0, 1, first_seen, last_seen FROM given
UNION ALL SELECT 4, 4, 'east', 'Secret', 'shop', 'cart', NULL, 0, 0, 0, 0, 1, 1;
INSERT INTO incidents (id, namespace, name, severity, current_severity, harm, count, first_seen, last_seen, ending, ended_at, rivals,
	problem, object, cluster, kind, operator, type, cause, arrived, words, body, evidence)
SELECT *, 1, id, 'east', 'Crate', 'loader', 'stalled', 'unknown', now(), 'crate ' || namespace || '/' || name,
	json_build_object('id', lpad(id::text, 16, '0'), 'summary', 'About ' || name), '[]' FROM given;
INSERT INTO problems (id, family, cluster, operator, type, cause, site, severity, current_severity, harm, objects, incidents, count, worst, summary)
VALUES (1, 1, 'east', 'loader', 'stalled', 'unknown', 'Crate.go:12', 3, 2, 11, 3, 3, 547, 1, 'About cart-2');`

func describe(p model.Problem) string {
	return fmt.Sprintf("%s, %s, at worst %s, %d objects, count %d", p.Summary, p.State, p.Severity, p.Objects, p.Count)
}

func TestAProblemIsSummedUpFromItsMatches(t *testing.T) {
	s := storeHolding(t, oneProblem)
	const depot, whole = "About cart-2, open, at worst warning, 1 objects, count 500", "About cart-2, open, at worst critical, 3 objects, count 547"
	for raw, want := range map[string]string{
		"cluster=east":                           whole,
		"q=crate.go":                             whole,
		"namespace=shop":                         "About cart, resolved, at worst critical, 2 objects, count 47",
		"namespace=shop&state=open":              "",
		"namespace=depot&severity=critical":      "",
		"q=till&state=open":                      "",
		"q=till":                                 "About till, resolved, at worst warning, 1 objects, count 7",
		"q=crate/cart":                           "About cart, open, at worst critical, 2 objects, count 540",
		"state=open":                             depot,
		"since=0s":                               depot,
		"operator=packer":                        depot,
		"namespace=shop&since=700ns&until=500ns": "About cart, resolved, at worst critical, 1 objects, count 40",
	} {
		page, err := s.Problems(t.Context(), query.Query{Filter: filterOf(t, raw), Order: query.ByRank})
		must(t, err)
		got := ""
		for _, p := range page.Items {
			got += describe(p)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", raw, got, want)
		}
	}
}

func TestAnOpenProblemHasEndedOnSomeObjects(t *testing.T) {
	s := storeHolding(t, oneProblem)
	open, err := s.ProblemsByAlertState(t.Context(), query.Alerting, query.Query{Filter: filterOf(t, "namespace=shop")})
	if err != nil || len(open.Items) != 0 {
		t.Errorf("open in shop: got %+v, %v", open.Items, err)
	}
	ended, err := s.ProblemsByAlertState(t.Context(), query.Ended, query.Query{Order: query.ByRank})
	if err != nil || len(ended.Items) != 1 {
		t.Fatalf("ended: got %+v, %v", ended.Items, err)
	}
	if p := ended.Items[0]; p.Severity != model.SeverityCritical || p.Recovered != 1 || p.Silent != 1 || p.EndedAt != 750 || p.Objects != 2 || p.AllObjects != 3 {
		t.Errorf("ended: got %+v", p)
	}
}

func TestObjectsMatchByOneIncident(t *testing.T) {
	s := storeHolding(t, oneProblem+`UPDATE objects SET last_seen = 1000, operator = NULL, controller = 'crate' WHERE id = 2`)
	for raw, want := range map[string][]model.ID{
		"since=0s":                   {1, 2},
		"since=0s&severity=critical": nil,
		"operator=packer":            {1},
		"operator=packer&state=open": {1},
		"operator=crate":             {2},
		"q=cart":                     {2, 4, 1},
		"q=secret/cart":              {4},
	} {
		q := query.Query{Filter: filterOf(t, raw), Order: query.ByRank, Limit: 1}
		if got := pageThrough(t, s.Objects, q, listedObjectID, func() {}); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", raw, got, want)
		}
	}
}

func TestNoFilterHidesANamedObjectsTrouble(t *testing.T) {
	named, err := storeHolding(t, oneProblem).ObjectsNamed(t.Context(), filterOf(t, "q=shop/cart&type=conflict&since=0s"), 5)
	if err != nil || len(named) != 2 || named[0].Worst == nil || named[0].Worst.ID != 2 || named[1].Worst != nil {
		t.Errorf("got %+v, %v", named, err)
	}
}

func TestAMuteThatRanOutIsNotListedAsMuted(t *testing.T) {
	s := storeHolding(t, threeProblems+`UPDATE problems SET triage = 'muted', muted_until = id * 600`)
	got := pageThrough(t, s.Incidents, query.Query{Filter: filterOf(t, "triage=muted")}, func(i model.Incident) model.ID { return i.ID }, func() {})
	if want := []model.ID{2, 3}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNewestFirstSkipsNothingWhileIncidentsGrow(t *testing.T) {
	s := storeHolding(t, oneProblem)
	for raw, want := range map[string][]model.ID{"": {3, 2, 1}, "q=cart-2": {1}, "q=cart": {2, 1}} {
		q := query.Query{Filter: filterOf(t, raw), Order: query.Newest, Limit: 1, Counted: true}
		got := pageThrough(t, s.Incidents, q, func(i model.Incident) model.ID { return i.ID }, func() {
			_, err := s.pool.Exec(t.Context(), `UPDATE incidents SET count = count + 1000 / id, harm = 15 - harm, last_seen = last_seen + 1000 / id`)
			must(t, err)
		})
		first, err := s.Incidents(t.Context(), q)
		if err != nil || !slices.Equal(got, want) || first.Total != int64(len(want)) {
			t.Errorf("%s: got %v of %d, %v; want %v", raw, got, first.Total, err, want)
		}
	}
}

func TestMostSevereFirstSkipsNothingWhileCountsGrow(t *testing.T) {
	s := storeHolding(t, threeProblems+`
		UPDATE incidents SET severity = 2, current_severity = 2, harm = 10, first_seen = id;
		UPDATE problems SET severity = 2, current_severity = 2, harm = 10, first_seen = id WHERE incidents > 0`)
	change := func(set string) {
		_, err := s.pool.Exec(t.Context(), `UPDATE incidents SET `+set+`; UPDATE problems SET `+set)
		must(t, err)
	}
	grow := func() { change("count = count * 10 + id, last_seen = last_seen * 2") }
	q, want := query.Query{Order: query.BySeverity, Limit: 1}, []model.ID{3, 2, 1}
	inState := func(state query.AlertState) []model.ID {
		return pageThrough(t, func(ctx context.Context, q query.Query) (query.Page[query.MatchedProblem], error) {
			return s.ProblemsByAlertState(ctx, state, q)
		}, q, func(p query.MatchedProblem) model.ID { return p.ID }, grow)
	}
	lists := map[string][]model.ID{
		"incidents": pageThrough(t, s.Incidents, q, func(i model.Incident) model.ID { return i.ID }, grow),
		"problems":  pageThrough(t, s.Problems, q, func(p model.Problem) model.ID { return p.ID }, grow),
		"open":      inState(query.Alerting),
	}
	change("current_severity = 0")
	lists["ended"] = inState(query.Ended)
	for list, got := range lists {
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", list, got, want)
		}
	}
}
