package query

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
	// Silenced is set while the problem is muted or marked resolved.
	Silenced bool
	// Objects counts those that are above info now, and Worst names a few, worst first.
	Objects int64
	Worst   []string
	Alert   Alert
}

// Alert has the labels that a fault began with, whichever problems its incidents are in now.
type Alert struct {
	Problem                                 model.ID
	Operator, OperatorNamespace, Controller string
	Type                                    model.IncidentType
	Cause                                   model.Cause
	PodLabels                               model.PodLabels
	Began                                   model.Time
	Text                                    AlertText
}

// AlertText is what a problem's worst incident said when its diagnosis last changed.
type AlertText struct {
	// At counts nanoseconds, as [model.Time] does.
	At      int64    `json:"at"`
	Summary string   `json:"summary"`
	Advice  string   `json:"advice"`
	Error   string   `json:"error"`
	Field   string   `json:"field"`
	Writers []string `json:"writers"`
}

// Arrival is when a cluster's latest log line was taken from the inbox, or its latest record if it
// has sent no log.
type Arrival struct {
	Cluster string
	At      time.Time
	// Collected is when its collector was last heard, or nil if it has none.
	Collected *time.Time
}

// AlertData is what the alerts are made from. Each Omitted field counts the rows over the limit.
type AlertData struct {
	Problems                                          []OpenProblem
	Arrivals                                          []Arrival
	SetAside                                          []SetAside
	ProblemsOmitted, ArrivalsOmitted, SetAsideOmitted int64
	// InboxLag is how long the oldest evidence has waited, and DeadlineLag the most overdue key.
	InboxLag, DeadlineLag time.Duration
}

// AlertData returns up to the given number of open problems, those that alert first. The number of
// clusters bounds both Arrivals and SetAside, latest first.
func (r *Reader) AlertData(ctx context.Context, problems, clusters int) (AlertData, error) {
	var data AlertData
	var batch pgx.Batch
	now := r.now()
	data.queueProblems(&batch, problems, model.At(now))
	data.queueArrivals(&batch, clusters)
	data.queueSetAside(&batch, clusters)
	data.queueLag(&batch, now)
	if err := r.pool.SendBatch(ctx, &batch).Close(); err != nil {
		return AlertData{}, fmt.Errorf("read open problems and lag: %w", err)
	}
	return data, nil
}

// queueProblems uses stable orders, because each change in what is listed makes new series.
// Operators take turns, so that one cannot crowd out another, each with its most severe and oldest
// problem first. Objects are ordered by their count in coarse steps, so that near equals do not swap
// places. The index incidents_harmful has that order.
func (d *AlertData) queueProblems(batch *pgx.Batch, limit int, now model.Time) {
	batch.Queue(`
		SELECT p.*,
			(SELECT count(DISTINCT object) FROM incidents WHERE problem = p.id AND current_severity > 1),
			ARRAY(
				SELECT left(concat_ws(' ', nullif(nullif(kind, ''), $4), concat_ws('/', nullif(namespace, ''), name)), 400)
				FROM incidents WHERE problem = p.id AND current_severity > 1
				ORDER BY current_severity DESC, floor(4 * ln(count + 1.0::float8)) DESC, object LIMIT $3),
			coalesce(a.first_problem, p.id), coalesce(nullif(left(a.operator, 128), ''), 'unknown'), coalesce(left(a.operator_namespace, 128), ''),
			coalesce(nullif(left(a.controller, 128), ''), 'unknown'), coalesce(a.type, ''), coalesce(a.cause, ''),
			coalesce(a.pod_labels, ''), coalesce(a.began, 0), coalesce(a.text, '{}')
		FROM (
			SELECT id, cluster, coalesce(nullif(left(operator, 128), ''), 'unknown'), coalesce(left(operator_namespace, 128), ''),
				`+controllerLabel+`, type, cause, current_severity,
				`+silencedAt("$2")+` AS silenced,
				greatest(count(*) OVER () - $1, 0)
			FROM problems WHERE `+harmfulNow+`
			ORDER BY silenced,
				row_number() OVER (
					PARTITION BY cluster, operator_namespace, coalesce(operator, controller), `+silencedAt("$2")+`
					ORDER BY current_severity DESC, first_seen, id),
				current_severity DESC, first_seen, id
			LIMIT $1
		) AS p LEFT JOIN LATERAL (SELECT * FROM alerts WHERE problem = p.id OFFSET 0) AS a ON true`, limit, int64(now), worstObjectsNamed, model.OperatorKind,
	).Query(func(rows pgx.Rows) (err error) {
		d.Problems, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (p OpenProblem, err error) {
			a := &p.Alert
			err = row.Scan(&p.ID, &p.Cluster, &p.Operator, &p.OperatorNamespace, &p.Controller, &p.Type, &p.Cause,
				&p.Severity, &p.Silenced, &d.ProblemsOmitted, &p.Objects, &p.Worst,
				&a.Problem, &a.Operator, &a.OperatorNamespace, &a.Controller, &a.Type, &a.Cause, &a.PodLabels, &a.Began, &a.Text)
			if a.Type == "" { // A replica of an older version summed it up.
				a.Operator, a.OperatorNamespace, a.Controller, a.Type, a.Cause = p.Operator, p.OperatorNamespace, p.Controller, p.Type, p.Cause
			}
			return p, err
		})
		return err
	})
}

func (d *AlertData) queueArrivals(batch *pgx.Batch, limit int) {
	batch.Queue(`
		SELECT cluster, `+lastHeard+`, `+lastCollected+`, greatest(count(*) OVER () - $1, 0)
		FROM sources WHERE NOT `+clusterRetired+` GROUP BY 1 ORDER BY max(arrived) DESC, 1 LIMIT $1`, limit,
	).Query(func(rows pgx.Rows) (err error) {
		d.Arrivals, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (a Arrival, err error) {
			err = row.Scan(&a.Cluster, &a.At, &a.Collected, &d.ArrivalsOmitted)
			return a, err
		})
		return err
	})
}

// queueLag reads only the head of each shard, so that a backlog does not slow the scrape that reports it.
func (d *AlertData) queueLag(batch *pgx.Batch, now time.Time) {
	batch.Queue(`
		SELECT $1::timestamptz - least($1, min((SELECT min(arrived) FROM inbox WHERE shard = s.shard))),
			$1::timestamptz - least($1, min((SELECT min(due) FROM ledgers WHERE shard = s.shard)))
		FROM shards s`, now,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&d.InboxLag, &d.DeadlineLag) })
}
