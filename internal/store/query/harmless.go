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
	// Partial is set where only the latest incidents of some problem were counted.
	Partial bool
}

// summedIncidents is how many of a problem's harmless incidents are read. A busy operator has millions.
const summedIncidents = 5000

// HarmlessConflicts sums up the matching harmless conflicts by operator, largest first.
func (r *Reader) HarmlessConflicts(ctx context.Context, f Filter, limit int) ([]Harmless, error) {
	if err := IncidentList.Check(f.Get); err != nil {
		return nil, err
	}
	where := newConditions().filter(IncidentList, f.Without(sinceFilter))
	where.require("problem = p.id AND severity = 1")
	if since, set := f.values[sinceFilter]; set {
		// The rest of the filter's condition is about harmful incidents, and would keep an index from serving it.
		where.require(where.expand("last_seen >= $1", since))
	}
	statement := fmt.Sprintf(`
		SELECT i.cluster, coalesce(i.operator, ''), CASE WHEN i.operator IS NULL THEN coalesce(i.controller, '') ELSE '' END,
			sum(i.count)::bigint, count(DISTINCT object), mode() WITHIN GROUP (ORDER BY i.cause), max(i.last_seen), max(place) > %[3]d
		FROM (SELECT id FROM problems WHERE type = 'conflict' AND %[1]s) AS p, LATERAL (
			SELECT cluster, operator, controller, count, object, cause, last_seen, row_number() OVER (ORDER BY last_seen DESC ROWS UNBOUNDED PRECEDING) AS place
			FROM incidents WHERE %[2]s ORDER BY last_seen DESC LIMIT %[3]d + 1) AS i
		GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3 LIMIT %[4]d`,
		where.nested().filter(ProblemList, f.Only(clusterFilter)), where, summedIncidents, limit)
	var harmless []Harmless
	if err := r.queryList(ctx, byStatistics, statement, *where.args, func(rows pgx.Rows) (err error) {
		harmless, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Harmless])
		return err
	}); err != nil {
		return nil, fmt.Errorf("fold harmless conflicts: %w", err)
	}
	return harmless, nil
}
