package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// measuredRows is how many of a shard's rows are added up, so that a backlog does not slow the look.
	measuredRows = 1000
	// listedSlowNames is how many slow names are handed out at once.
	listedSlowNames = 256
)

// Work is what waits to be evaluated.
type Work struct {
	// Shards are those with evidence in the inbox or a history that is due, in order. While
	// [Unsorted] has evidence, they are all.
	Shards []ShardWork
	// SlowNames are a random choice if there are many, so that those which keep failing hide no other.
	SlowNames []model.ID
	// StaleProblems tells that [Store.SumUpProblems] has something to do.
	StaleProblems bool
}

// ShardWork is at least how many bytes a shard has in the inbox.
type ShardWork struct {
	Shard int16
	Bytes int64
}

// Bytes is at least how many all shards have in the inbox.
func (w Work) Bytes() (total int64) {
	for _, shard := range w.Shards {
		total += shard.Bytes
	}
	return total
}

// Waiting looks for work.
func (s *Store) Waiting(ctx context.Context) (work Work, err error) {
	s.appendedBytes.Store(0)
	var unsorted int64
	batch := &pgx.Batch{}
	batch.Queue(`
		SELECT shard, coalesce(bytes, 0) FROM shards s, LATERAL (
			SELECT sum(size) AS bytes FROM (
				SELECT octet_length(batch) AS size FROM inbox WHERE shard = s.shard AND NOT slow ORDER BY arrived LIMIT $2) AS oldest
		) AS waiting
		WHERE bytes IS NOT NULL OR EXISTS (SELECT FROM inbox WHERE shard = $3) OR (SELECT min(due) FROM ledgers WHERE shard = s.shard) <= $1
		ORDER BY shard`, s.now(), measuredRows, Unsorted,
	).Query(func(rows pgx.Rows) (err error) {
		work.Shards, err = pgx.CollectRows(rows, pgx.RowToStructByPos[ShardWork])
		return err
	})
	batch.Queue(`
		SELECT ARRAY(SELECT family FROM inbox WHERE slow GROUP BY 1 ORDER BY random() LIMIT $1),
			EXISTS (SELECT FROM problems WHERE stale),
			(SELECT count(*) FROM (SELECT FROM inbox WHERE shard = $2 LIMIT $3) AS unsorted)`, listedSlowNames, Unsorted, maxUnsortedRows,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&work.SlowNames, &work.StaleProblems, &unsorted) })
	if err := s.transact(ctx, func(tx pgx.Tx) error {
		// The settings come before the batch, whose statements lock their tables as soon as pgx prepares them.
		if _, err := tx.Exec(ctx, `SELECT `+idleTimeout+`, `+preferIndexes+`, `+lockTimeout); err != nil {
			return err
		}
		return tx.SendBatch(ctx, batch).Close()
	}); err != nil {
		return Work{}, fmt.Errorf("look for work: %w", err)
	}
	s.unsortedRows.Store(unsorted)
	return work, nil
}

// CaughtUpTo reports whether all that had arrived or was due at a time has been evaluated.
func (s *Store) CaughtUpTo(ctx context.Context, at time.Time) (caughtUp bool, err error) {
	if err := s.pool.QueryRow(ctx, `
		SELECT NOT EXISTS (SELECT FROM shards s
			WHERE least((SELECT min(arrived) FROM inbox WHERE shard = s.shard), (SELECT min(due) FROM ledgers WHERE shard = s.shard)) <= $1)`, at,
	).Scan(&caughtUp); err != nil {
		return false, fmt.Errorf("look for a backlog: %w", err)
	}
	return caughtUp, nil
}

// ClustersBehind lists the clusters whose evidence has waited for longer than a limit. A slow or
// locked name does not count, since it holds up nothing else.
func (s *Store) ClustersBehind(ctx context.Context, limit time.Duration) ([]string, error) {
	rows, _ := s.pool.Query(ctx, `SELECT DISTINCT cluster FROM inbox WHERE family IS NULL AND arrived < $1`, s.now().Add(-limit))
	clusters, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("look for a backlog: %w", err)
	}
	return clusters, nil
}
