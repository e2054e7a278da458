package query

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
)

// controllerLabel shortens a name that comes from logs. Queries group by it, so that two names
// which differ only after the cut do not become duplicate series.
const controllerLabel = `coalesce(nullif(left(controller, 128), ''), 'unknown')`

// ControllerTotal is all that one controller has been seen to do.
type ControllerTotal struct {
	Cluster, Controller   string
	Reconciles, Conflicts int64
}

// OpenTotal counts one controller's open incidents of one type and current severity.
type OpenTotal struct {
	Cluster, Controller string
	Type                model.IncidentType
	Severity            model.Severity
	Incidents           int64
}

// Totals is what the metrics are made from, with the number of rows over the limit.
type Totals struct {
	Controllers                     []ControllerTotal
	Open                            []OpenTotal
	ControllersOmitted, OpenOmitted int64
}

// Totals returns up to limit rows of each kind: the busiest controllers and the most severe incidents.
func (r *Reader) Totals(ctx context.Context, limit int) (Totals, error) {
	var totals Totals
	var batch pgx.Batch
	batch.Queue(`
		SELECT cluster, `+controllerLabel+`, sum(reconciles)::bigint, sum(conflicts)::bigint, greatest(count(*) OVER () - $1, 0)
		FROM counters GROUP BY 1, 2 ORDER BY sum(reconciles + conflicts) DESC, 1, 2 LIMIT $1`, limit,
	).Query(func(rows pgx.Rows) (err error) {
		totals.Controllers, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (t ControllerTotal, err error) {
			err = row.Scan(&t.Cluster, &t.Controller, &t.Reconciles, &t.Conflicts, &totals.ControllersOmitted)
			return t, err
		})
		return err
	})
	batch.Queue(`
		SELECT cluster, `+controllerLabel+`, type, current_severity, count(*), greatest(count(*) OVER () - $1, 0)
		FROM incidents WHERE current_severity > 0 GROUP BY 1, 2, 3, 4 ORDER BY 4 DESC, 1, 2, 3 LIMIT $1`, limit,
	).Query(func(rows pgx.Rows) (err error) {
		totals.Open, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (t OpenTotal, err error) {
			err = row.Scan(&t.Cluster, &t.Controller, &t.Type, &t.Severity, &t.Incidents, &totals.OpenOmitted)
			return t, err
		})
		return err
	})
	if err := r.pool.SendBatch(ctx, &batch).Close(); err != nil {
		return Totals{}, fmt.Errorf("read totals: %w", err)
	}
	return totals, nil
}
