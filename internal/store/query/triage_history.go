package query

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
)

// MaxTriageHistory is how many changes of triage a problem keeps.
const MaxTriageHistory = 100

// TriageChange is one entry of a problem's history.
type TriageChange struct {
	model.Triage
	// Inherited tells that it was made to another problem, whose incidents have moved to this one.
	Inherited bool `json:"inherited"`
}

// addTriage adds a problem's history, and whether its cluster is retired.
func (r *Reader) addTriage(ctx context.Context, p *ProblemDetail) error {
	var batch pgx.Batch
	batch.Queue(`SELECT state, reason, author, at, until, inherited FROM triage_history WHERE problem = $1 ORDER BY number DESC LIMIT $2`,
		int64(p.ID), MaxTriageHistory,
	).Query(func(rows pgx.Rows) (err error) {
		p.History, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (c TriageChange, err error) {
			err = row.Scan(&c.State, &c.Reason, &c.By, &c.At, &c.Until, &c.Inherited)
			if c.State == model.TriageRegressed {
				c.Triage = storedRegression(c.Triage)
			}
			return c, err
		})
		return err
	})
	batch.Queue(`SELECT EXISTS (SELECT FROM retired_clusters WHERE cluster = $1)`, p.Cluster).
		QueryRow(func(row pgx.Row) error { return row.Scan(&p.ClusterRetired) })
	if err := r.pool.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("read the history of problem %s: %w", p.ID, err)
	}
	return nil
}
