package query_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

func TestAlertDataNamesTheWorstOfWhatIsHarmfulNow(t *testing.T) {
	s := storeHolding(t, threeProblems+`
		INSERT INTO incidents (id, problem, object, cluster, kind, namespace, name, type, cause,
			severity, current_severity, harm, count, first_seen, last_seen, arrived, body, evidence)
		SELECT id, 2, id, 'east', kind, 'coast', name, 'hot-loop', 'unknown', 3, current, 0, count, 1, 1, now(), '{}', '[]'
		FROM (VALUES
			(11, 'Buoy', 'over', 0, 9000), (12, 'Buoy', 'mild', 1, 9000), (13, NULL, 'grave', 3, 10),
			(14, 'Buoy', 'busy', 2, 500), (15, 'Buoy', 'as-busy', 2, 501)
		) AS more (id, kind, name, current, count);`)
	got, err := s.AlertData(t.Context(), 10, 10)
	must(t, err)
	if diff := cmp.Diff([]query.OpenProblem{{
		ID: 2, Cluster: "east", Operator: "dock-operator", Controller: "dock", Type: rules.TypeHotLoop, Cause: rules.CauseUnknown,
		Severity: model.SeverityWarning, Objects: 4, Worst: []string{"coast/grave", "Buoy coast/busy", "Buoy coast/as-busy"},
		Alert: query.Alert{Problem: 2, Operator: "dock-operator", Controller: "dock", Type: rules.TypeHotLoop, Cause: rules.CauseUnknown},
	}}, got.Problems); diff != "" {
		t.Errorf("problems (-want +got):\n%s", diff)
	}
}

func TestAlertDataLeavesOutMutedProblemsFirst(t *testing.T) {
	s := storeHolding(t, `
		INSERT INTO problems (id, family, cluster, type, cause, current_severity, triage) VALUES
			(1, 1, 'east', 'stalled', 'unknown', 3, 'resolved'),
			(2, 2, 'east', 'stalled', 'unknown', 2, 'new'),
			(3, 3, 'east', 'stalled', 'unknown', 3, 'regressed');`)
	got, err := s.AlertData(t.Context(), 2, 2)
	must(t, err)
	if len(got.Problems) != 2 || got.Problems[0].ID != 3 || got.Problems[1].ID != 2 || got.ProblemsOmitted != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestOneOperatorCannotCrowdOutAnother(t *testing.T) {
	s := storeHolding(t, `
		INSERT INTO problems (id, family, cluster, operator, type, cause, current_severity, first_seen)
		SELECT n, n, 'east', 'noisy', 'stalled', 'unknown', 3, n FROM generate_series(1, 20) AS n;
		INSERT INTO problems (id, family, cluster, operator, type, cause, current_severity, first_seen) VALUES
			(21, 21, 'east', 'quiet', 'stalled', 'unknown', 2, 50), (22, 22, 'west', 'noisy', 'stalled', 'unknown', 2, 60);`)
	got, err := s.AlertData(t.Context(), 4, 4)
	must(t, err)
	var ids []model.ID
	for _, p := range got.Problems {
		ids = append(ids, p.ID)
	}
	if diff := cmp.Diff([]model.ID{1, 21, 22, 2}, ids); diff != "" || got.ProblemsOmitted != 18 {
		t.Errorf("%d omitted (-want +got):\n%s", got.ProblemsOmitted, diff)
	}
}

// BenchmarkScrape reads what a scrape does from 100,000 incidents of 2 KB in 50 problems.
func BenchmarkScrape(b *testing.B) {
	for name, oneIn := range map[string]int{"2000 open": 50, "all open": 1} {
		b.Run(name, func(b *testing.B) {
			r := newFixture(b)
			_, err := r.pool.Exec(b.Context(), `
				WITH made AS (
					INSERT INTO problems (id, family, cluster, type, cause, current_severity)
					SELECT n, n, 'east', 'hot-loop', 'unknown', 2 FROM generate_series(0, 49) AS n)
				INSERT INTO incidents (id, problem, object, cluster, name, controller, type, cause,
					severity, current_severity, harm, count, first_seen, last_seen, arrived, body, evidence)
				SELECT n, n / 2000, n, 'east', 'buoy-' || n, 'c' || n / 2000, 'hot-loop', 'unknown',
					2, 2 * (n % $1 = 0)::int, 2, n % 977, 1, 1, now(), to_json(repeat('x', 1800)), '[]'
				FROM generate_series(0, 99999) AS n`, oneIn)
			must(b, err)
			_, err = r.pool.Exec(b.Context(), `ANALYZE`) // No vacuum: open incidents are always being rewritten.
			must(b, err)
			for b.Loop() {
				_, err := r.Totals(b.Context(), 1000)
				must(b, err)
				_, err = r.AlertData(b.Context(), 100, 100)
				must(b, err)
			}
		})
	}
}

func TestSetAsideCountsTheNewestRowsAndGroups(t *testing.T) {
	s := storeHolding(t, `
		INSERT INTO set_aside (kind, shard, cluster, at, reason, content)
		SELECT 'batch', 0, 'east', to_timestamp(n), '', '' FROM generate_series(1, 10000) AS n;
		INSERT INTO set_aside (kind, shard, cluster, at, reason, content) VALUES
			('ledger', 0, 'east', to_timestamp(20000), '', ''), ('batch', 0, 'west', to_timestamp(5), '', '')`)
	got, err := s.AlertData(t.Context(), 0, 2)
	must(t, err)
	if diff := cmp.Diff([]query.SetAside{
		{Cluster: "east", Kind: "ledger", Rows: 1, Latest: time.Unix(20000, 0)},
		{Cluster: "east", Kind: "batch", Rows: 9998, Latest: time.Unix(10000, 0)},
	}, got.SetAside); diff != "" || got.SetAsideOmitted != 1 {
		t.Errorf("%d omitted (-want +got):\n%s", got.SetAsideOmitted, diff)
	}
}
