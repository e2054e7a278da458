package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

func inShard(t testing.TB, s *Store, work func(*ShardTx)) {
	t.Helper()
	must(t, s.InShards(t.Context(), Claim{Shards: []int16{0}, Wait: true}, func(tx *ShardTx) error { work(tx); return nil }))
}

// conflict returns an open, harmless incident. Each controller has its own problem.
func conflict(id, object, controller int, at model.Time) (i history.Incident) {
	i.ID, i.ObjectID, i.History = model.ID(id), model.ID(object), model.ID(object)
	i.Object.Cluster, i.Controller, i.Type, i.Cause = "east", model.OrNull(fmt.Sprint("loader", controller)), rules.TypeConflict, "unknown"
	i.Severity, i.CurrentSeverity, i.Count = model.SeverityInfo, model.SeverityInfo, 1
	i.FirstSeen, i.LastSeen, i.Arrived = at, at, at
	i.Body, i.Lines = fmt.Appendf(nil, `{"summary": "About %d", "advice": "%1000s"}`, id, ""), []byte(`[]`)
	return i
}

// miscounted lists the problems whose totals differ from a count of all their incidents.
const miscounted = `
	SELECT format('%s, want %s', got, want) FROM (
		SELECT (id, incidents, objects, count, severity, current_severity, first_seen, last_seen, worst, summary)::text AS got, (
			SELECT (p.id, count(*), count(DISTINCT object), coalesce(sum(count), 0), coalesce(max(severity), 0), coalesce(max(current_severity), 0),
				coalesce(min(first_seen), 0), coalesce(max(last_seen), 0), coalesce((array_agg(id ORDER BY harm DESC, count DESC, id))[1], 0),
				coalesce((array_agg(body ->> 'summary' ORDER BY harm DESC, count DESC, id))[1], ''))::text
			FROM incidents WHERE problem = p.id) AS want
		FROM problems p) AS totals WHERE got <> want
	UNION ALL SELECT 'no problem has ' || id FROM incidents WHERE problem NOT IN (SELECT id FROM problems)`

func checkTotals(t *testing.T, s *Store, when string) {
	t.Helper()
	must(t, s.SumUpProblems(t.Context()))
	rows, _ := s.pool.Query(t.Context(), miscounted)
	if wrong, err := pgx.CollectRows(rows, pgx.RowTo[string]); err != nil || len(wrong) > 0 {
		t.Fatalf("%s: %q, %v", when, wrong, err)
	}
}

func TestAnUpgradeCountsWhatWasNotSummedUp(t *testing.T) {
	t.Parallel()
	url, ctx := pgtest.URL(t), t.Context()
	conn, err := pgx.Connect(ctx, url)
	must(t, err)
	must(t, pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		_, err := lockSchema(ctx, tx)
		must(t, err)
		must(t, applyMigration(ctx, tx, "001_initial.sql", 1))
		_, err = tx.Exec(ctx, `
			INSERT INTO problems (id, family, cluster, type, cause, incidents, objects, count, stale) VALUES (1, 1, 'east', 'conflict', 'unknown', 1, 1, 5, true);
			INSERT INTO incidents (id, problem, object, cluster, name, type, cause, severity, current_severity, harm, count, first_seen, last_seen, arrived, body, evidence)
			SELECT n, 1, n % 2, 'east', 'cart', 'conflict', 'unknown', 1, 0, 0, 5, n, n, now(), '{}', '[]' FROM generate_series(1, 3) AS n`)
		return err
	}))
	must(t, conn.Close(ctx))
	s, err := Open(ctx, Options{URL: url})
	must(t, err)
	defer s.Close()
	checkTotals(t, s, "after the upgrade")
}

func TestTotalsEqualARecount(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			s, ctx, r := open(t), t.Context(), rand.New(rand.NewPCG(seed, 0))
			// With few ids, objects and problems, writes collide and problems run empty.
			ids, now := 6<<seed, model.At(s.now())
			s.now = now.UTC
			someChanges := func() (c history.Changes) {
				for range r.IntN(8) {
					i := conflict(1+r.IntN(ids), 1+r.IntN(4), r.IntN(3), now.Add(-time.Duration(r.IntN(10))*time.Hour))
					i.Severity = model.Severity(1 + r.IntN(3))
					i.CurrentSeverity = model.Severity(r.IntN(int(i.Severity) + 1))
					i.Count, i.FirstSeen = 1+r.Int64N(3), i.LastSeen-model.Time(r.Int64N(int64(5*time.Hour)))
					c.Incidents = append(c.Incidents, i)
				}
				for range r.IntN(4) {
					c.Withdrawn = append(c.Withdrawn, history.Withdrawal{ID: model.ID(1 + r.IntN(ids)), Target: model.ID(r.IntN(ids))})
				}
				return c
			}
			for step := range 120 {
				switch r.IntN(6) {
				case 0:
					_, err := s.DeleteExpired(ctx, time.Duration(r.IntN(10))*time.Hour, 1+r.IntN(5))
					must(t, err)
				case 1:
					inShard(t, s, func(tx *ShardTx) {
						_, err := tx.SetAsideHistory(ctx, &history.DamageError{History: model.ID(1 + r.IntN(4)), Cause: errors.New("torn")})
						must(t, err)
					})
				default:
					inShard(t, s, func(tx *ShardTx) { must(t, tx.SaveTotals(ctx, new(someChanges()), nil)) })
				}
				if r.IntN(3) == 0 {
					continue // Several transactions may precede one summing up.
				}
				checkTotals(t, s, fmt.Sprint("step ", step))
			}
		})
	}
}

// steadyConflicts is 30 harmless incidents a second, over 20 problems and 5,000 objects.
type steadyConflicts struct {
	began model.Time
	next  int
}

const (
	steadyProblems = 20
	perSweep       = 90
)

func (c *steadyConflicts) incident(n int, current model.Severity) history.Incident {
	i := conflict(int(model.NewID(fmt.Sprint(n))), int(model.NewID(fmt.Sprint(n%5000))), n%steadyProblems, c.began.Add(time.Duration(n)*time.Second/30))
	i.CurrentSeverity = current
	return i
}

func storeWithConflicts(t testing.TB, ended int) (*Store, *steadyConflicts) {
	t.Helper()
	s := open(t)
	_, err := s.pool.Exec(t.Context(), `ALTER TABLE incidents SET (autovacuum_enabled = off)`)
	must(t, err)
	c := &steadyConflicts{began: model.At(s.now().Add(-2 * time.Hour))}
	for c.next < ended {
		var changes history.Changes
		for ; len(changes.Incidents) < 1000; c.next++ {
			changes.Incidents = append(changes.Incidents, c.incident(c.next, model.SeverityNone))
		}
		inShard(t, s, func(tx *ShardTx) { must(t, tx.SaveTotals(t.Context(), &changes, nil)) })
	}
	must(t, s.SumUpProblems(t.Context()))
	return s, c
}

// sweep opens three seconds' incidents, and ends those of the sweep before.
func (c *steadyConflicts) sweep() *history.Changes {
	var changes history.Changes
	for range perSweep {
		changes.Incidents = append(changes.Incidents, c.incident(c.next, model.SeverityInfo), c.incident(c.next-perSweep, model.SeverityNone))
		c.next++
	}
	return &changes
}

func TestASweepReadsWhatChangedAndNotWhatIsStored(t *testing.T) {
	t.Parallel()
	s, conflicts := storeWithConflicts(t, 10_000)
	ctx := t.Context()
	var problems []int64
	must(t, s.pool.QueryRow(ctx, `WITH p AS (UPDATE problems SET triage = 'resolved' RETURNING id) SELECT array_agg(id) FROM p`).Scan(&problems))
	for _, statistics := range []string{`SELECT`, `ANALYZE`} {
		_, err := s.pool.Exec(ctx, statistics)
		must(t, err)
		inShard(t, s, func(tx *ShardTx) {
			if read := pgtest.RowsRead(t, tx.tx, "incidents", func() {
				must(t, tx.SaveTotals(ctx, conflicts.sweep(), nil))
				must(t, sumUp(ctx, tx.tx, problems, tx.now))
				_, err := deleteExpired(ctx, tx.tx, s.now(), time.Hour, perSweep)
				must(t, err)
			}); read > 2000 {
				t.Errorf("after %s: read %d incidents", statistics, read)
			}
		})
	}
}

// BenchmarkSteadyConflicts times the incidents and problems of one sweep.
func BenchmarkSteadyConflicts(b *testing.B) {
	for _, stored := range []int{1000, 100_000} {
		b.Run(fmt.Sprint("stored=", stored), func(b *testing.B) {
			s, conflicts := storeWithConflicts(b, stored)
			var start string
			var wal float64
			must(b, s.pool.QueryRow(b.Context(), `SELECT pg_current_wal_insert_lsn()::text`).Scan(&start))
			for b.Loop() {
				inShard(b, s, func(tx *ShardTx) { must(b, tx.SaveTotals(b.Context(), conflicts.sweep(), nil)) })
				must(b, s.SumUpProblems(b.Context()))
			}
			must(b, s.pool.QueryRow(b.Context(), `SELECT pg_current_wal_insert_lsn() - $1::pg_lsn`, start).Scan(&wal))
			b.ReportMetric(wal/float64(b.N), "WAL-B/op")
		})
	}
}
