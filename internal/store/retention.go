package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Retention is how long evidence is kept after it arrived. Open incidents stay regardless.
type Retention struct {
	// Detail is for single observations, and so is how long a repeated line is recognised.
	Detail time.Duration
	// History is for objects' totals, incidents, problems and sources.
	History time.Duration
}

// DefaultRetention returns a day of detail and 30 days of history.
func DefaultRetention() Retention {
	return Retention{Detail: 24 * time.Hour, History: 30 * 24 * time.Hour}
}

// grain is how coarsely a ledger's arrival is indexed, so that most updates leave the index alone.
func (r Retention) grain() time.Duration { return min(time.Hour, r.Detail/24) }

const (
	tidyInterval = time.Minute
	// tidyBatch is how many rows of a table one transaction takes, so that judging never waits long.
	tidyBatch = 500
)

// KeepTidy applies the retention until ctx ends. Any number of replicas may run it.
func (s *Store) KeepTidy(ctx context.Context) {
	for ctx.Err() == nil {
		if err := s.Tidy(ctx); err != nil && ctx.Err() == nil {
			s.logger.Warn("cannot apply the retention now", zap.Error(err))
		}
		rest(ctx, tidyInterval, nil)
	}
}

// Tidy removes all that is past its retention. A shard that fails holds up nothing else.
func (s *Store) Tidy(ctx context.Context) error {
	var first error
	for shard := range int16(shardCount) {
		first = cmp.Or(first, s.tidyShard(ctx, shard))
	}
	for more := true; more; {
		ctx, cancel := context.WithTimeout(ctx, roundTimeout)
		err := s.transact(ctx, func(tx pgx.Tx) (err error) {
			more, err = s.tidyShared(ctx, tx)
			return err
		})
		if cancel(); err != nil {
			return cmp.Or(first, fmt.Errorf("tidy incidents: %w", err))
		}
	}
	return first
}

func (s *Store) tidyShard(ctx context.Context, shard int16) error {
	for more := true; more; {
		more = false
		if err := s.inShard(ctx, shard, waitForShard, func(ctx context.Context, r *round) error {
			return r.attempt(ctx, func(part *round) (err error) {
				more, err = part.tidy(ctx, s)
				return err
			})
		}); err != nil {
			return fmt.Errorf("tidy shard %d: %w", shard, err)
		}
	}
	return nil
}

// tidy does one batch of a shard's work, and reports whether there may be more.
func (r *round) tidy(ctx context.Context, s *Store) (more bool, err error) {
	detail, expiry := r.now.Add(-s.retention.Detail).UTC(), r.now.Add(-s.retention.History).UTC()
	// A ledger's segments go oldest first: a replay must never skip one.
	trimmed, err := r.tx.Exec(ctx, `
		DELETE FROM segments s USING (
			SELECT ledger, max(until) AS until
			FROM (SELECT ledger, until FROM segments WHERE shard = $1 AND arrived < $2 ORDER BY arrived LIMIT $3) AS oldest GROUP BY 1
		) AS old WHERE s.ledger = old.ledger AND s.until <= old.until`, r.shard, detail, tidyBatch)
	if err != nil {
		return false, fmt.Errorf("delete segments: %w", err)
	}
	idle, err := r.queryHistories(ctx, `shard = $1 AND NOT compact AND arrived < $2 LIMIT $3`, r.shard, detail, tidyBatch)
	for _, l := range idle {
		err = errors.Join(err, l.Compact(s.rules, r.now))
	}
	if err != nil {
		return false, fmt.Errorf("compact ledgers: %w", err)
	}
	batch := &pgx.Batch{}
	if len(idle) > 0 {
		batch.Queue(`DELETE FROM segments WHERE ledger = ANY ($1)`, column(idle, func(l *history.History) int64 { return int64(l.ID()) }))
		r.queueHistories(batch, idle, true)
	}
	var expired int64
	batch.Queue(`
		WITH expired AS (
			DELETE FROM ledgers WHERE id = ANY (ARRAY(
				SELECT id FROM ledgers WHERE shard = $1 AND compact AND arrived < $2 AND due IS NULL LIMIT $3))
			RETURNING id, cluster
		), unlisted AS (
			DELETE FROM objects WHERE ledger IN (SELECT id FROM expired)
		), uncounted AS (
			UPDATE quotas q SET keys = q.keys - e.keys
			FROM (SELECT cluster, count(*) AS keys FROM expired GROUP BY 1) AS e WHERE q.cluster = e.cluster AND q.shard = $1
		)
		SELECT count(*) FROM expired`, r.shard, expiry, tidyBatch).QueryRow(func(row pgx.Row) error { return row.Scan(&expired) })
	if err := r.tx.SendBatch(ctx, batch).Close(); err != nil {
		return false, fmt.Errorf("delete ledgers: %w", err)
	}
	return max(trimmed.RowsAffected(), int64(len(idle)), expired) >= tidyBatch, nil
}

// tidyShared does one batch of the work on what all shards share.
func (s *Store) tidyShared(ctx context.Context, tx pgx.Tx) (more bool, err error) {
	now := s.now()
	history := now.Add(-s.retention.History)
	if _, err := tx.Exec(ctx, `SELECT `+letGoIfFrozen+`, pg_advisory_xact_lock($1)`, totalsLock); err != nil {
		return false, err
	}
	rows, _ := tx.Query(ctx, `
		WITH expired AS (
			DELETE FROM incidents WHERE id = ANY (ARRAY(SELECT id FROM incidents WHERE current_severity = 0 AND arrived < $1 LIMIT $2))
			RETURNING id, problem
		), unlinked AS (
			DELETE FROM incident_redirects WHERE target IN (SELECT id FROM expired)
		)
		SELECT problem FROM expired`, history, tidyBatch)
	problems, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return false, err
	}
	batch := &pgx.Batch{}
	queueProblemTotals(batch, slices.Compact(slices.Sorted(slices.Values(problems))))
	batch.Queue(`DELETE FROM problems WHERE incidents = 0 AND arrived < $1 AND triage_at < $2 AND muted_until < $3`,
		history, history.UnixNano(), now.UnixNano())
	batch.Queue(`DELETE FROM activity WHERE minute < $1`, int64(model.At(now.Add(-MaxTrend))/minute))
	batch.Queue(`DELETE FROM images WHERE arrived < $1`, history)
	batch.Queue(`DELETE FROM set_aside WHERE at < $1`, history)
	batch.Queue(`DELETE FROM sources WHERE arrived < $1`, history)
	return len(problems) == tidyBatch, tx.SendBatch(ctx, batch).Close()
}
