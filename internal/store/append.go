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
	// A request is small with at most smallRequest observations.
	smallRequest = 1000
	// maxUnsortedRows keeps a backlog out of [Unsorted], where every shard would wait for it.
	maxUnsortedRows = 2000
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
	var rows inboxRows
	shard, single := singleRow(cluster, batch)
	if single && shard == Unsorted {
		single = s.unsortedRows.Add(1) <= maxUnsortedRows
	}
	if single {
		rows.add(shard, w.Batch(batch))
	} else {
		rows = byShard(w, cluster, batch)
	}
	insert, args := rows.insert(cluster, arrived)
	if err := s.write(ctx, insert+` WHERE `+durably, args...); err != nil {
		return fmt.Errorf("store observations: %w", err)
	}
	s.appendedBytes.Add(rows.bytes)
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
		if observations += len(entry.Observations); i == maxRowKeys || observations > smallRequest {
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

// inboxRows are the rows that hold one batch.
type inboxRows struct {
	shards []int16
	blobs  [][]byte
	bytes  int64
}

func (r *inboxRows) add(shard int16, blob []byte) {
	r.shards, r.blobs, r.bytes = append(r.shards, shard), append(r.blobs, blob), r.bytes+int64(len(blob))
}

// insert returns the statement that adds the rows. One row has its own, which is cheaper to plan.
func (r *inboxRows) insert(cluster string, arrived time.Time) (sql string, args []any) {
	const into = `INSERT INTO inbox (cluster, arrived, shard, batch) `
	if len(r.blobs) == 1 {
		return into + `SELECT $1, $2, $3, $4`, []any{cluster, arrived, r.shards[0], r.blobs[0]}
	}
	starts, sizes, joined := joinBlobs(r.blobs)
	return into + `SELECT $1, $2, shard, substr($6::bytea, start, size) FROM unnest($3::smallint[], $4::int[], $5::int[]) AS part (shard, start, size)`,
		[]any{cluster, arrived, r.shards, starts, sizes, joined}
}

func byShard(w *wire.Writer, cluster string, batch model.Batch) (rows inboxRows) {
	var parts [ShardCount]model.Batch
	var shard int16
	for _, entry := range batch.Entries {
		shard = shardOf(history.NameID(cluster, entry.Key.Name))
		parts[shard].Entries = append(parts[shard].Entries, entry)
	}
	parts[shard].Sources = batch.Sources // They belong to no key, so any shard will do.

	for i, part := range parts {
		for len(part.Entries) > maxRowKeys {
			rows.add(int16(i), w.Batch(model.Batch{Entries: part.Entries[:maxRowKeys]}))
			part.Entries = part.Entries[maxRowKeys:]
		}
		if len(part.Entries)+len(part.Sources) > 0 {
			rows.add(int16(i), w.Batch(part))
		}
	}
	return rows
}

// Appended receives a value after this replica has appended a batch. It is for one receiver.
func (s *Store) Appended() <-chan struct{} { return s.wake }

// AppendedBytes is how much this replica has added to the inbox since it last called [Store.Waiting].
func (s *Store) AppendedBytes() int64 { return s.appendedBytes.Load() }
