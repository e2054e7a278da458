package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// reviewRegressions has the next sweep pass the regressed problems to markRegressions.
const reviewRegressions = `UPDATE problems SET stale = true WHERE triage = 'regressed' AND NOT stale`

// markRegressions marks those of the problems that were resolved and have come back, and unmarks
// those that a rollout has since explained. It runs after a sweep, because a new pod's
// start and the old pod's last lines fall in different shards.
//
// Each statement names the triage that was read, so that it keeps what a person has set since.
func markRegressions(ctx context.Context, tx pgx.Tx, problems []int64, now model.Time) error {
	regressions, err := query.Regressions(ctx, tx, problems, now)
	if err != nil {
		return err
	}
	batch := &pgx.Batch{}
	for _, r := range regressions {
		switch regressed := r.Triage.State == model.TriageRegressed; {
		case !regressed && r.Seen != 0:
			queueRegression(batch, r, now)
		case regressed && r.Seen == 0:
			batch.Queue(`
				WITH withdrawn AS (UPDATE problems SET triage = 'resolved', triage_at = $3 WHERE id = $1 AND triage = 'regressed' AND triage_at = $2 RETURNING id)
				DELETE FROM triage_history h USING withdrawn WHERE h.problem = withdrawn.id AND h.state = 'regressed' AND h.at = $2`,
				int64(r.Problem), int64(r.Triage.At), int64(r.Resolved))
		}
	}
	if batch.Len() == 0 {
		return nil
	}
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("mark regressions: %w", err)
	}
	return nil
}

// queueRegression puts the evidence in the history. The problem keeps the reason that it was resolved for.
func queueRegression(batch *pgx.Batch, r query.Regression, now model.Time) {
	reason := r.What
	if r.Image != "" {
		reason += " in " + model.ImageTag(r.Image)
	}
	if at := format.Time(r.Seen); at != "" {
		reason += " at " + at
	}
	batch.Queue(`
		WITH changed AS (
			UPDATE problems SET triage = 'regressed', triage_at = $3, images = CASE WHEN $4 = '' OR $4 = ANY (images) THEN images ELSE images || $4::text END
			WHERE id = $1 AND triage = 'resolved' AND triage_at = $2 RETURNING id)
		INSERT INTO triage_history (problem, state, reason, author, at, until) SELECT id, 'regressed', $5, '', $3, $6 FROM changed`,
		int64(r.Problem), int64(r.Triage.At), int64(now), r.Image, reason+".", int64(r.Seen))
}
