package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Standing is where a problem that has done harm stands now.
type Standing int

// Every harmful problem has exactly one standing.
const (
	Alerting Standing = iota
	// Silenced problems go on, but are muted or marked resolved.
	Silenced
	Ended
)

// ProblemsThatAre lists the harmful problems of one standing. Since applies to ended ones
// alone, so that a time range never hides what is going on, and Text finds objects too.
func (s *Store) ProblemsThatAre(ctx context.Context, standing Standing, q Query) (Page[model.Problem], error) {
	now := model.At(s.now())
	where := func(c *conditions, f Filter) {
		switch standing {
		case Alerting:
			f.Since = 0
			c.require("current_severity >= 2 AND NOT " + silencedAt(c.bind(int64(now))))
		case Silenced:
			f.Since = 0
			c.require("current_severity >= 2 AND " + silencedAt(c.bind(int64(now))))
		case Ended:
			c.require("current_severity < 2 AND severity >= 2")
		}
		if f.Text != "" {
			own, theirs := &conditions{args: c.args}, &conditions{args: c.args}
			own.search(f.Text, "site, summary")
			filterIncidents(theirs, Filter{Text: f.Text})
			// The OFFSET keeps the search to this problem's incidents, up to the first match.
			c.require(own.String() + " OR EXISTS (SELECT FROM incidents WHERE problem = problems.id AND " + theirs.String() + " OFFSET 0)")
			f.Text = ""
		}
		filterProblems(c, f)
	}
	page, err := listing[model.Problem]{
		table: "problems", columns: problemColumns, rank: []string{"harm", "count"}, where: where,
		scan: func(row pgx.Row, keys ...any) (model.Problem, error) { return scanProblem(row, now, keys...) },
	}.page(ctx, s, q)
	if err != nil {
		return page, err
	}
	return page, tellImages(ctx, s.pool, page.Items)
}

// Harmless is one operator's conflicts that never rose above info.
type Harmless struct {
	// Controller is set only where the operator is not known.
	Cluster, Operator, Controller string
	Conflicts, Objects            int64
	// Cause is the commonest.
	Cause    model.Cause
	LastSeen model.Time
}

// HarmlessConflicts folds the matching harmless conflicts to a row per operator, largest first.
func (s *Store) HarmlessConflicts(ctx context.Context, f Filter, limit int) ([]Harmless, error) {
	where := newConditions()
	where.require("severity = 1 AND type = 'conflict'")
	filterIncidents(where, f)
	rows, _ := s.pool.Query(ctx, fmt.Sprintf(`
		SELECT cluster, coalesce(operator, ''), CASE WHEN operator IS NULL THEN coalesce(controller, '') ELSE '' END,
			sum(count)::bigint, count(DISTINCT object), mode() WITHIN GROUP (ORDER BY cause), max(last_seen)
		FROM incidents WHERE %s GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3 LIMIT %d`, where, limit), *where.args...)
	harmless, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Harmless])
	if err != nil {
		return nil, fmt.Errorf("fold harmless conflicts: %w", err)
	}
	return harmless, nil
}

// Clusters names the clusters that have sent anything, in order, up to [DefaultPageSize].
func (s *Store) Clusters(ctx context.Context) ([]string, error) {
	rows, _ := s.pool.Query(ctx, `SELECT DISTINCT cluster FROM sources ORDER BY 1 LIMIT $1`, DefaultPageSize)
	clusters, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("list clusters: %w", err)
	}
	return clusters, nil
}
