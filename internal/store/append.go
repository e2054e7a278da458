package store

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/history/wire"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// maxRowKeys bounds the work in a row of the inbox, which is the least that a transaction can take.
	maxRowKeys = 250
	// maxUnsorted is how many observations a row of [Unsorted] may have.
	maxUnsorted = 1000
)

var writers = sync.Pool{New: func() any { return &wire.Writer{} }}

// Append adds a batch to the inbox, in one statement. When it returns nil, the batch is committed.
func (s *Store) Append(ctx context.Context, cluster string, batch model.Batch) error {
	arrived := s.now()
	batch.DateSnapshots(model.At(arrived))
	for _, stats := range batch.Sources {
		// One line with a wrong clock would make its source look alive for years.
		if stats.LastLine > model.At(arrived.Add(24*time.Hour)) {
			stats.LastLine = model.At(arrived)
		}
		if beat := stats.Heartbeat; beat != nil {
			beat.At = min(beat.At, stats.LastLine)
		}
	}
	pickLabels(batch.Sources, s.podLabels)
	if len(batch.Entries)+len(batch.Sources) == 0 {
		return nil
	}
	w := writers.Get().(*wire.Writer)
	defer writers.Put(w)
	var err error
	if shard, ok := singleRow(cluster, batch); ok {
		err = s.write(ctx, `INSERT INTO inbox (cluster, arrived, shard, batch) SELECT $1, $2, $3, $4 WHERE `+durably, cluster, arrived, shard, w.Batch(batch))
	} else {
		err = s.write(ctx, insertByShard+` WHERE `+durably, byShard(w, cluster, arrived, batch)...)
	}
	if err != nil {
		return fmt.Errorf("store observations: %w", err)
	}
	select {
	case s.wake <- struct{}{}:
	default:
	}
	return nil
}

// singleRow reports whether a batch is small enough for one row, and returns that row's shard.
func singleRow(cluster string, batch model.Batch) (shard int16, ok bool) {
	observations := 0
	for i, entry := range batch.Entries {
		if observations += len(entry.Observations); i == maxRowKeys || observations > maxUnsorted {
			return 0, false
		}
		if own := shardOf(history.NameID(cluster, entry.Key.Name)); i == 0 {
			shard = own
		} else if own != shard {
			shard = Unsorted
		}
	}
	return shard, true
}

const insertByShard = `
	INSERT INTO inbox (cluster, arrived, shard, batch) SELECT $1, $2, shard, substr($6::bytea, start, size)
	FROM unnest($3::smallint[], $4::int[], $5::int[]) AS part (shard, start, size)`

// byShard returns the arguments of insertByShard.
func byShard(w *wire.Writer, cluster string, arrived time.Time, batch model.Batch) []any {
	var parts [ShardCount]model.Batch
	var shard int16
	for _, entry := range batch.Entries {
		shard = shardOf(history.NameID(cluster, entry.Key.Name))
		parts[shard].Entries = append(parts[shard].Entries, entry)
	}
	parts[shard].Sources = batch.Sources // They belong to no key, so any shard will do.

	var shards []int16
	var blobs [][]byte
	for i, part := range parts {
		for len(part.Entries) > maxRowKeys {
			shards, blobs = append(shards, int16(i)), append(blobs, w.Batch(model.Batch{Entries: part.Entries[:maxRowKeys]}))
			part.Entries = part.Entries[maxRowKeys:]
		}
		if len(part.Entries)+len(part.Sources) > 0 {
			shards, blobs = append(shards, int16(i)), append(blobs, w.Batch(part))
		}
	}
	starts, sizes, joined := joinBlobs(blobs)
	return []any{cluster, arrived, shards, starts, sizes, joined}
}

// Appended receives a value after this replica has appended a batch. It is for one receiver.
func (s *Store) Appended() <-chan struct{} { return s.wake }
