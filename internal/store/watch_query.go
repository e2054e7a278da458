package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
)

// worstObjectsNamed is how many objects come with an open problem.
const worstObjectsNamed = 3

// OpenProblem is a problem that is above info now.
type OpenProblem struct {
	ID                                               model.ID
	Cluster, Operator, OperatorNamespace, Controller string
	Type                                             model.IncidentType
	Cause                                            model.Cause
	Severity                                         model.Severity
	// Silenced is the opposite of [model.Problem.Alerts].
	Silenced bool
	// Objects counts those that are above info now, and Worst names a few, worst first.
	Objects int64
	Worst   []string
}

// Arrival is when a cluster's latest line was judged.
type Arrival struct {
	Cluster string
	At      time.Time
}

// Watch is what alerts are made from, with the number of rows over the limit.
type Watch struct {
	Problems                         []OpenProblem
	Arrivals                         []Arrival
	ProblemsOmitted, ArrivalsOmitted int64
	// InboxLag is how long the next evidence has waited, and DeadlineLag the most overdue key.
	InboxLag, DeadlineLag time.Duration
}

// Watch returns up to the given numbers of open problems, those that alert first, and of clusters.
func (s *Store) Watch(ctx context.Context, problems, clusters int) (Watch, error) {
	var watch Watch
	var batch pgx.Batch
	now := s.now()
	watch.queueProblems(&batch, problems, model.At(now))
	watch.queueArrivals(&batch, clusters)
	watch.queueLag(&batch, now)
	if err := s.pool.SendBatch(ctx, &batch).Close(); err != nil {
		return Watch{}, fmt.Errorf("read open problems and lag: %w", err)
	}
	return watch, nil
}

// Each change in who is listed makes new series. So problems are ordered by age, and objects
// by their count in coarse steps, which near equals do not overtake each other in.
// The objects' order is that of the index incidents_harmful.
func (w *Watch) queueProblems(batch *pgx.Batch, limit int, now model.Time) {
	batch.Queue(`
		SELECT p.*,
			(SELECT count(DISTINCT object) FROM incidents WHERE problem = p.id AND current_severity > 1),
			ARRAY(
				SELECT left(concat_ws(' ', nullif(kind, ''), concat_ws('/', nullif(namespace, ''), name)), 400)
				FROM incidents WHERE problem = p.id AND current_severity > 1
				ORDER BY current_severity DESC, floor(4 * ln(count + 1.0::float8)) DESC, object LIMIT $3)
		FROM (
			SELECT id, cluster, coalesce(nullif(left(operator, 128), ''), 'unknown'), coalesce(left(operator_namespace, 128), ''),
				`+controllerLabel+`, type, cause, current_severity,
				triage = 'resolved' OR triage = 'muted' AND muted_until > $2 AS silenced,
				greatest(count(*) OVER () - $1, 0)
			FROM problems WHERE current_severity > 1
			ORDER BY silenced, current_severity DESC, first_seen, id LIMIT $1
		) AS p`, limit, int64(now), worstObjectsNamed,
	).Query(func(rows pgx.Rows) (err error) {
		w.Problems, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (p OpenProblem, err error) {
			err = row.Scan(&p.ID, &p.Cluster, &p.Operator, &p.OperatorNamespace, &p.Controller, &p.Type, &p.Cause,
				&p.Severity, &p.Silenced, &w.ProblemsOmitted, &p.Objects, &p.Worst)
			return p, err
		})
		return err
	})
}

func (w *Watch) queueArrivals(batch *pgx.Batch, limit int) {
	batch.Queue(`
		SELECT cluster, max(arrived), greatest(count(*) OVER () - $1, 0)
		FROM sources GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT $1`, limit,
	).Query(func(rows pgx.Rows) (err error) {
		w.Arrivals, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (a Arrival, err error) {
			err = row.Scan(&a.Cluster, &a.At, &w.ArrivalsOmitted)
			return a, err
		})
		return err
	})
}

// queueLag reads only the head of each shard, so that a backlog does not slow the scrape that reports it.
func (w *Watch) queueLag(batch *pgx.Batch, now time.Time) {
	batch.Queue(`
		SELECT $1::timestamptz - least($1, min((SELECT arrived FROM inbox WHERE shard = s.shard ORDER BY id LIMIT 1))),
			$1::timestamptz - least($1, min((SELECT min(due) FROM ledgers WHERE shard = s.shard)))
		FROM shards s`, now,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&w.InboxLag, &w.DeadlineLag) })
}
