package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/history/wire"
	"github.com/loopwatch/loopwatch/internal/model"
)

// ShardTx is a transaction that holds the lock on one shard. Evidence leaves the inbox in the
// same transaction that saves its results, so what was acknowledged is counted exactly once.
type ShardTx struct {
	tx         pgx.Tx
	claim      Claim
	now        model.Time
	maxObjects int64

	reader wire.Reader
	writer wire.Writer

	// histories caches what was read. A nil value is a history that is known not to exist.
	histories map[model.ID]*history.History
	segments  pendingSegments
}

// Claim asks for the lock on a shard.
type Claim struct {
	Shard int16
	// Wait chooses to wait for a shard that another worker holds, instead of skipping it.
	Wait bool
	// ArrivalStep is what the arrival times of saved histories are rounded up to, so that most
	// updates leave the index on that column alone.
	ArrivalStep time.Duration
}

// idleTimeout makes Postgres end the transaction of a replica that hangs, or loses its network,
// while it holds locks.
const idleTimeout = `set_config('idle_in_transaction_session_timeout', '30s', true)`

// preferIndexes keeps the plans fast while tables grow faster than their statistics. It makes the
// few scans that have no index look costly, so it also turns off JIT compilation.
const preferIndexes = `set_config('enable_seqscan', 'off', true) || set_config('jit', 'off', true)`

// ShardsWithWork lists the shards that have evidence in the inbox or a history that is due.
func (s *Store) ShardsWithWork(ctx context.Context) ([]int16, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT shard FROM shards s
		WHERE (SELECT min(id) FROM inbox WHERE shard = s.shard) IS NOT NULL
		   OR (SELECT min(due) FROM ledgers WHERE shard = s.shard) <= $1`, s.now())
	shards, err := pgx.CollectRows(rows, pgx.RowTo[int16])
	if err != nil {
		return nil, fmt.Errorf("look for work: %w", err)
	}
	return shards, nil
}

// InShard runs work in a transaction that holds a shard, and commits it if work returns nil.
// For a shard that it skips, it returns nil without calling work.
func (s *Store) InShard(ctx context.Context, claim Claim, work func(*ShardTx) error) error {
	lock := "FOR UPDATE SKIP LOCKED"
	if claim.Wait {
		lock = "FOR UPDATE"
	}
	return s.transact(ctx, func(tx pgx.Tx) error {
		var schema int
		err := tx.QueryRow(ctx, `
			SELECT `+idleTimeout+` || `+preferIndexes+`, (SELECT max(version) FROM schema_versions) FROM shards WHERE shard = $1 `+lock,
			claim.Shard).Scan(nil, &schema)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return fmt.Errorf("claim it: %w", err)
		}
		if schema > s.schema {
			// The work is left to the newer replicas. This one would take their blobs for damage.
			return s.newerSchema(schema)
		}
		return work(newShardTx(tx, claim, model.At(s.now()), s.maxObjects))
	})
}

func newShardTx(tx pgx.Tx, claim Claim, now model.Time, maxObjects int64) *ShardTx {
	return &ShardTx{tx: tx, claim: claim, now: now, maxObjects: maxObjects, histories: map[model.ID]*history.History{}}
}

// Now is the time at which the shard was claimed.
func (t *ShardTx) Now() model.Time { return t.now }

// Savepoint runs work in a nested transaction with an empty cache. If work fails, only its own
// changes are rolled back.
func (t *ShardTx) Savepoint(ctx context.Context, work func(*ShardTx) error) error {
	return pgx.BeginFunc(ctx, t.tx, func(tx pgx.Tx) error { return work(newShardTx(tx, t.claim, t.now, t.maxObjects)) })
}

// SaveKeys writes the rows that belong to this shard alone: histories, objects and quotas.
func (t *ShardTx) SaveKeys(ctx context.Context, changes *history.Changes, quotas map[string]*Quota) error {
	batch := &pgx.Batch{}
	t.segments.queue(batch, t.claim.Shard, t.now)
	t.queueHistories(batch, changes.Histories, false)
	t.queueQuotas(batch, quotas)
	queueObjects(batch, changes)
	if err := t.tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("save histories and objects: %w", err)
	}
	return nil
}

// SaveTotals writes the rows that all shards share: counters, images, sources, incidents and
// problems. It takes one lock for all of them, so transactions cannot deadlock. Call it last, so
// that the lock is held briefly.
func (t *ShardTx) SaveTotals(ctx context.Context, changes *history.Changes, sources SourceTotals) error {
	batch := &pgx.Batch{}
	batch.Queue(`SELECT pg_advisory_xact_lock($1)`, totalsLock)
	queueCounters(batch, changes.Counts)
	queueImages(batch, changes.Images, t.now)
	sources.queue(batch, t.now)
	if batch.Len() == 1 && len(changes.Incidents)+len(changes.Withdrawn) == 0 {
		return nil
	}
	if err := t.tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("save counters: %w", err)
	}
	return t.saveIncidents(ctx, changes)
}
