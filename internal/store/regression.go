package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

// markRegressions marks those of the problems that were resolved and have come back. It runs after
// a sweep, because a new pod's start and the old pod's last lines fall in different shards.
func markRegressions(ctx context.Context, tx pgx.Tx, problems []int64, now model.Time) error {
	back, err := query.Regressions(ctx, tx, problems, now)
	if err != nil || len(back) == 0 {
		return err
	}
	if _, err := tx.Exec(ctx, withHistory(`UPDATE problems SET triage = 'regressed', triage_at = $2 WHERE triage = 'resolved' AND id = ANY ($1)`),
		back, int64(now)); err != nil {
		return fmt.Errorf("mark regressions: %w", err)
	}
	return nil
}
