package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

// The methods for retention need a transaction that holds one shard.

// DeleteSegments deletes about limit segments that arrived before a time, and returns how many.
// A history's segments are deleted oldest first, because a replay must never skip one. The last
// that a replay can start from stays while later ones have outdated checkpoints.
func (t *ShardTx) DeleteSegments(ctx context.Context, before time.Time, limit int) (int64, error) {
	deleted, err := t.tx.Exec(ctx, `
		WITH old AS (
			SELECT ledger, max(until) AS until FROM (
				SELECT ledger, until FROM segments s WHERE shard = $1 AND arrived < $2 AND NOT EXISTS (
					SELECT FROM ledgers WHERE id = s.ledger AND (outdated_after <= s.until OR family = ANY ($4)) OFFSET 0)
				ORDER BY arrived LIMIT $3
			) AS oldest GROUP BY 1
		), noted AS (
			UPDATE ledgers SET deleted_until = old.until FROM old WHERE id = old.ledger
		)
		DELETE FROM segments s USING old WHERE s.ledger = old.ledger AND s.until <= old.until`, t.claim.onlyShard(), before, limit, t.leftAlone)
	if err != nil {
		return 0, fmt.Errorf("delete segments: %w", err)
	}
	return deleted.RowsAffected(), nil
}

// IdleHistories returns up to limit histories that are not compacted and have had no evidence since a time.
func (t *ShardTx) IdleHistories(ctx context.Context, since time.Time, limit int) (idle []*history.History, err error) {
	err = t.readHistories(ctx, func(h *history.History) error {
		idle = append(idle, h)
		return nil
	}, `shard = $1 AND NOT compact AND arrived < $2 AND family <> ALL ($4) LIMIT $3`, t.claim.onlyShard(), since, limit, t.leftAlone)
	return idle, err
}

// SaveCompacted saves histories that have been compacted, and deletes their segments.
func (t *ShardTx) SaveCompacted(ctx context.Context, compacted []*history.History) error {
	if len(compacted) == 0 {
		return nil
	}
	batch := &pgx.Batch{}
	batch.Queue(`DELETE FROM segments WHERE ledger = ANY ($1)`, column(compacted, func(h *history.History) int64 { return int64(h.ID()) }))
	queueHistoryUpdates(batch, column(compacted, t.rowOf), true)
	if err := t.tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("save compacted histories: %w", err)
	}
	return nil
}

// DeleteHistories deletes up to limit compacted histories that have no deadline and have had no
// evidence since a time, with their objects. It returns how many.
func (t *ShardTx) DeleteHistories(ctx context.Context, since time.Time, limit int) (deleted int64, err error) {
	if err := t.tx.QueryRow(ctx, `
		WITH expired AS (
			DELETE FROM ledgers WHERE id = ANY (ARRAY(
				SELECT id FROM ledgers WHERE shard = $1 AND compact AND arrived < $2 AND due IS NULL AND family <> ALL ($4) LIMIT $3))
			RETURNING id, cluster
		), unlisted AS (
			DELETE FROM objects WHERE ledger IN (SELECT id FROM expired)
		), uncounted AS (
			INSERT INTO quotas (cluster, shard, keys, dropped) SELECT cluster, $1, -count(*), 0 FROM expired GROUP BY 1`+addToQuotas+`
		)
		SELECT count(*) FROM expired`, t.claim.onlyShard(), since, limit, t.leftAlone).Scan(&deleted); err != nil {
		return 0, fmt.Errorf("delete histories: %w", err)
	}
	return deleted, nil
}

// DeleteExpired deletes the rows older than age from the tables that all shards share. It takes
// at most limit incidents, and reports whether there may be more.
func (s *Store) DeleteExpired(ctx context.Context, age time.Duration, limit int) (more bool, err error) {
	err = s.transact(ctx, func(tx pgx.Tx) (err error) {
		more, err = deleteExpired(ctx, tx, s.now(), age, limit)
		return err
	})
	return more, err
}

func deleteExpired(ctx context.Context, tx pgx.Tx, now time.Time, age time.Duration, limit int) (more bool, err error) {
	cutoff := now.Add(-age)
	if _, err := tx.Exec(ctx, `SELECT `+idleTimeout+` || `+preferIndexes+`, `+lockTotals, totalsLock); err != nil {
		return false, err
	}
	rows, _ := tx.Query(ctx, `
		WITH expired AS (
			DELETE FROM incidents WHERE id = ANY (ARRAY(
				SELECT id FROM incidents WHERE current_severity = 0 AND arrived < $1 ORDER BY arrived LIMIT $2 FOR UPDATE SKIP LOCKED))
			RETURNING id, problem, object, count
		), unlinked AS (
			DELETE FROM incident_redirects WHERE target IN (SELECT id FROM expired)
		)
		SELECT problem, object, count FROM expired`, cutoff, limit)
	deleted, err := pgx.CollectRows(rows, pgx.RowToStructByPos[deletedIncident])
	if err != nil {
		return false, err
	}
	batch := &pgx.Batch{}
	queueDeleted(batch, deleted, model.At(now))
	// An emptied problem stays for as long as its links lead somewhere.
	batch.Queue(`
		DELETE FROM problems p WHERE incidents = 0 AND severity = 0 AND arrived < $1 AND triage_at < $2 AND muted_until < $3
			AND NOT EXISTS (SELECT FROM problems WHERE id = p.moved_to AND incidents > 0)`,
		cutoff, cutoff.UnixNano(), now.UnixNano())
	batch.Queue(`DELETE FROM activity WHERE minute < $1`, int64(model.At(now.Add(-query.MaxTrend))/minute))
	// The sightings of a problem's error stay with it, or it would be called gone again.
	batch.Queue(`DELETE FROM images WHERE arrived < $1 AND NOT EXISTS (SELECT FROM problems WHERE id = runner)`, cutoff)
	batch.Queue(`DELETE FROM set_aside WHERE at < $1`, cutoff)
	batch.Queue(`DELETE FROM sources WHERE arrived < $1`, cutoff)
	queueTriageExpiry(batch)
	return len(deleted) == limit, tx.SendBatch(ctx, batch).Close()
}
