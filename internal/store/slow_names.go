package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
)

// A name is slow while the inbox has a slow row for it. Its shard's holder then leaves it alone,
// and it has a lock of its own. A transaction that holds that lock deletes the slow rows, but
// others see them until it commits, so the two never work on the name at once. Evidence that comes
// meanwhile is not slow: it waits, and the name then returns to its shard.

// OnSlowName reports whether the transaction holds a slow name, and no shard.
func (t *ShardTx) OnSlowName() bool { return t.claim.SlowName != 0 }

// LeavesAlone reports whether a name belongs to another transaction, or is locked.
func (t *ShardTx) LeavesAlone(name model.ID) bool {
	_, found := slices.BinarySearch(t.leftAlone, int64(name))
	return found
}

// Requeue puts the entries of one name back in the inbox. They make the name slow, unless it
// is left alone already: then they wait until it no longer is.
func (t *ShardTx) Requeue(ctx context.Context, cluster string, entries []*model.Entry) error {
	name := history.NameID(cluster, entries[0].Key.Name)
	var blobs [][]byte
	for part := range slices.Chunk(entries, maxRowKeys) {
		blobs = append(blobs, t.writer.Batch(model.Batch{Entries: part}))
	}
	if _, err := t.tx.Exec(ctx, `INSERT INTO inbox (shard, family, cluster, arrived, slow, batch) SELECT $1, $2, $3, $4, $5, unnest($6::bytea[])`,
		shardOf(name), int64(name), cluster, t.arrival(cluster), !t.LeavesAlone(name), blobs); err != nil {
		return fmt.Errorf("queue a slow name: %w", err)
	}
	return nil
}
