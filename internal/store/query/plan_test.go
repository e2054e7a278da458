package query_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

// manyRows has 10,000 each of objects and ended, harmless incidents, and 2,000 problems. One in 200
// is in the cluster small.
const manyRows = `
ALTER TABLE objects SET (autovacuum_enabled = off);
ALTER TABLE incidents SET (autovacuum_enabled = off);
ALTER TABLE problems SET (autovacuum_enabled = off);
INSERT INTO objects (id, ledger, cluster, name, reconciles, conflicts, failures, heat, first_seen, last_seen)
SELECT n, n, CASE n % 200 WHEN 0 THEN 'small' ELSE 'large' END, 'crate-' || n, 10000 / n, 0, 0, floor(log(2, 10000 / n)) + 1, n, n
FROM generate_series(1, 10000) AS n ORDER BY md5(n::text);
INSERT INTO incidents (id, problem, object, cluster, name, type, cause, severity, current_severity, harm, count, first_seen, last_seen,
	arrived, doubted_since, body, evidence)
SELECT id, id % 2000, id, cluster, name, 'conflict', 'unknown', 1, 0, 0, 1, id, id, now(), now() - id * interval '1 ms', '{}', '[]' FROM objects;
INSERT INTO problems (id, family, cluster, type, cause, severity, incidents, first_seen, last_seen)
SELECT problem, problem, cluster, 'conflict', 'unknown', 1, count(*), min(first_seen), max(last_seen) FROM incidents GROUP BY problem, cluster;
INSERT INTO quotas SELECT cluster, 0, count(*), 0 FROM objects GROUP BY 1;`

// recorder keeps the statements that a pool runs.
type recorder struct{ pgx.Batch }

func (r *recorder) TraceQueryStart(ctx context.Context, _ *pgx.Conn, q pgx.TraceQueryStartData) context.Context {
	r.Queue(q.SQL, q.Args...)
	return ctx
}

func (r *recorder) TraceBatchStart(ctx context.Context, _ *pgx.Conn, b pgx.TraceBatchStartData) context.Context {
	for _, q := range b.Batch.QueuedQueries {
		r.Queue(q.SQL, q.Arguments...)
	}
	return ctx
}

func (*recorder) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData)     {}
func (*recorder) TraceBatchQuery(context.Context, *pgx.Conn, pgx.TraceBatchQueryData) {}
func (*recorder) TraceBatchEnd(context.Context, *pgx.Conn, pgx.TraceBatchEndData)     {}

// rowsRead runs read, and then its statements again in one transaction, to count the rows of a table that they read.
func (f *fixture) rowsRead(t *testing.T, table query.List, read func(*query.Reader)) (rows int64) {
	t.Helper()
	config, recorded := f.pool.Config(), &recorder{}
	config.ConnConfig.Tracer, config.ConnConfig.DefaultQueryExecMode = recorded, pgx.QueryExecModeCacheDescribe
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	must(t, err)
	defer pool.Close()
	read(query.NewReader(pool, rules.Defaults(), 1_000_000, f.now))
	statements := recorded.Batch
	*recorded = recorder{}
	must(t, pgx.BeginFunc(t.Context(), pool, func(tx pgx.Tx) error {
		rows = pgtest.RowsRead(t, tx, string(table), func() { must(t, tx.SendBatch(t.Context(), &statements).Close()) })
		return nil
	}))
	return rows
}

func sizeAndNext[T any](page query.Page[T], err error) (int, string, error) {
	return len(page.Items), page.Next, err
}

func TestAPageReadsFewRowsWhateverTheStatistics(t *testing.T) {
	s := storeHolding(t, manyRows)
	lists := map[query.List]func(*query.Reader, query.Query) (int, string, error){
		query.ObjectList: func(r *query.Reader, q query.Query) (int, string, error) {
			return sizeAndNext(r.Objects(t.Context(), q))
		},
		query.IncidentList: func(r *query.Reader, q query.Query) (int, string, error) {
			return sizeAndNext(r.Incidents(t.Context(), q))
		},
		query.ProblemList: func(r *query.Reader, q query.Query) (int, string, error) {
			return sizeAndNext(r.Problems(t.Context(), q))
		},
	}
	for _, statistics := range []string{`SELECT`, `ANALYZE`} {
		_, err := s.pool.Exec(t.Context(), statistics)
		must(t, err)
		for list, read := range lists {
			for _, filter := range []string{"", "cluster=large", "cluster=small"} {
				for _, order := range []query.Order{query.ByID, query.ByRank, query.Newest, query.BySeverity} {
					if list == query.ObjectList && order >= query.Newest || list == query.ProblemList && filter == "cluster=small" {
						continue
					}
					q := query.Query{Filter: filterOf(t, filter), Order: order, Limit: 20, Counted: list == query.IncidentList}
					name := fmt.Sprintf("after %s, %s?%s in order %d", statistics, list, filter, order)
					if rows := s.rowsRead(t, list, func(r *query.Reader) {
						for range 2 {
							var size int
							size, q.Cursor, err = read(r, q)
							if must(t, err); size != q.Limit {
								t.Errorf("%s: got %d items", name, size)
							}
						}
					}); rows > 300 {
						t.Errorf("%s: two pages read %d rows", name, rows)
					}
				}
			}
		}
	}
}

func TestTheOverviewAndMetricsPassOverHarmlessIncidents(t *testing.T) {
	s := storeHolding(t, manyRows+`ANALYZE`)
	reads := map[string]func(*query.Reader) error{
		"verdict": func(r *query.Reader) error { _, err := r.Verdict(t.Context(), ""); return err },
		"totals":  func(r *query.Reader) error { _, err := r.Totals(t.Context(), 100); return err },
		"alerts":  func(r *query.Reader) error { _, err := r.AlertData(t.Context(), 100, 100); return err },
	}
	for _, state := range []query.AlertState{query.Alerting, query.Ended} {
		reads[fmt.Sprint("problems in state ", state)] = func(r *query.Reader) error {
			_, err := r.ProblemsByAlertState(t.Context(), state, query.Query{Filter: filterOf(t, "since=1h"), Order: query.ByRank})
			return err
		}
	}
	for name, read := range reads {
		if rows := s.rowsRead(t, query.IncidentList, func(r *query.Reader) { must(t, read(r)) }); rows > 1000 {
			t.Errorf("%s: read %d incidents", name, rows)
		}
	}
}

func TestHarmlessConflictsAreReadWithinTheRangeAndABound(t *testing.T) {
	s := storeHolding(t, strings.Replace(manyRows, "id % 2000", "(cluster = 'small')::int", 1)+`ANALYZE`)
	for _, test := range []struct {
		filter, want string
		rows         int64
	}{
		{"", "large 5001 true, small 50 false, ", 5100},
		{"cluster=small", "small 50 false, ", 100},
		{"since=1970-01-01T00:00:00.000009901Z", "large 99 false, small 1 false, ", 200},
	} {
		got := ""
		rows := s.rowsRead(t, query.IncidentList, func(r *query.Reader) {
			harmless, err := r.HarmlessConflicts(t.Context(), filterOf(t, test.filter), 5)
			must(t, err)
			for _, h := range harmless {
				got += fmt.Sprintf("%s %d %t, ", h.Cluster, h.Conflicts, h.Partial)
			}
		})
		if got != test.want || rows > test.rows {
			t.Errorf("%s: got %q from %d rows, want %q", test.filter, got, rows, test.want)
		}
	}
}

func TestABacklogPutsOnlyItsOwnClusterInDoubt(t *testing.T) {
	s := storeHolding(t, `
		INSERT INTO sources (id, cluster, namespace, name, lines, used, last_line, arrived)
		VALUES (1, 'east', '', 'loader', 1, 1, 1, now()), (2, 'west', '', 'loader', 1, 1, 1, now()), (3, 'north', '', 'loader', 1, 1, 1, now());
		INSERT INTO inbox (shard, cluster, arrived, batch)
		VALUES (0, 'west', now() - interval '1 hour', ''), (0, 'east', now(), ''), (0, 'north', now() - interval '5 minutes', '')`)
	var behind []string
	for _, cluster := range []string{"", "east", "north", "west"} {
		verdict, err := s.Verdict(t.Context(), cluster)
		if must(t, err); strings.Contains(fmt.Sprintf("%+v", verdict), "behind the logs") {
			behind = append(behind, cluster)
		}
	}
	if want := []string{"", "north", "west"}; !slices.Equal(behind, want) {
		t.Errorf("got %q behind, want %q", behind, want)
	}
}
