package query

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Harmless is one operator's conflicts that never rose above info.
type Harmless struct {
	// Controller is set only where the operator is not known.
	Cluster, Operator, Controller string
	Conflicts, Objects            int64
	// Cause is the commonest.
	Cause    model.Cause
	LastSeen model.Time
}

// HarmlessConflicts sums up the matching harmless conflicts by operator, largest first.
func (r *Reader) HarmlessConflicts(ctx context.Context, f Filter, limit int) ([]Harmless, error) {
	if err := IncidentList.Check(f.Get); err != nil {
		return nil, err
	}
	where := newConditions().filter(IncidentList, f)
	where.require("severity = 1 AND type = 'conflict'")
	rows, _ := r.pool.Query(ctx, fmt.Sprintf(`
		SELECT cluster, coalesce(operator, ''), CASE WHEN operator IS NULL THEN coalesce(controller, '') ELSE '' END,
			sum(count)::bigint, count(DISTINCT object), mode() WITHIN GROUP (ORDER BY cause), max(last_seen)
		FROM incidents WHERE %s GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3 LIMIT %d`, where, limit), *where.args...)
	harmless, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Harmless])
	if err != nil {
		return nil, fmt.Errorf("fold harmless conflicts: %w", err)
	}
	return harmless, nil
}
