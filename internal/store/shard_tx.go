package store

import (
	"context"
	"fmt"
	"math"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/history/wire"
	"github.com/loopwatch/loopwatch/internal/model"
)

// ShardTx is a transaction that holds what a [Claim] asked for. Evidence leaves the inbox in the
// same transaction that saves its results, so what was acknowledged is counted exactly once.
type ShardTx struct {
	tx pgx.Tx
	*held

	reader wire.Reader
	writer wire.Writer

	// histories caches what was read. A nil value is a history that is known not to exist.
	histories map[model.ID]*storedHistory
	memory    historyMemory
	pending   pendingHistories
	segments  pendingSegments
	quotas    map[string]*Quota
}

func newShardTx(tx pgx.Tx, h *held) *ShardTx {
	return &ShardTx{tx: tx, held: h, histories: map[model.ID]*storedHistory{}, memory: historyMemory{limit: math.MaxInt}, quotas: map[string]*Quota{}}
}

// Now is the time of the claim.
func (t *ShardTx) Now() model.Time { return t.now }

// Savepoint runs work in a nested transaction with an empty cache. If work fails, only its own
// changes are rolled back.
func (t *ShardTx) Savepoint(ctx context.Context, work func(*ShardTx) error) error {
	return pgx.BeginFunc(ctx, t.tx, func(tx pgx.Tx) error { return work(newShardTx(tx, t.held)) })
}

// SaveKeys writes the rows that belong to its shards alone: objects, quotas, and what is left of
// those from [ShardTx.PutName].
func (t *ShardTx) SaveKeys(ctx context.Context, changes *history.Changes) error {
	batch := &pgx.Batch{}
	t.segments.queue(batch, t.now)
	t.pending.queue(batch)
	t.queueQuotas(batch)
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
	batch.Queue(`SELECT `+lockTotals, totalsLock)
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
