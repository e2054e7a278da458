package store

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/history/wire"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// shardCount is the number of rows in the shards table.
	shardCount = 16
	// A round takes at most this much from a shard's inbox, and at least one row.
	roundBytes = 4 << 20
	roundRows  = 2000
)

var writers = sync.Pool{New: func() any { return &wire.Writer{} }}

func shardOf(family model.ID) int16 { return int16(family % shardCount) }

// Append stores a batch for judging, in one statement. When it returns nil, the batch is committed.
func (s *Store) Append(ctx context.Context, cluster string, batch model.Batch) error {
	s.appending.Add(1)
	defer s.appending.Add(-1)
	arrived := s.now()
	batch.DateSnapshots(model.At(arrived))
	for _, stats := range batch.Sources {
		// One line with a wrong clock would make its source look alive for years.
		if stats.LastLine > model.At(arrived.Add(24*time.Hour)) {
			stats.LastLine = model.At(arrived)
		}
	}
	shards, blobs := encodeByShard(cluster, batch)
	if len(shards) == 0 {
		return nil
	}
	if err := s.write(ctx, `
		INSERT INTO inbox (shard, cluster, arrived, batch)
		SELECT shard, $1, $2, batch FROM unnest($3::smallint[], $4::bytea[]) AS part (shard, batch) WHERE `+durably,
		cluster, arrived, shards, blobs); err != nil {
		return fmt.Errorf("store observations: %w", err)
	}
	select {
	case s.wake <- struct{}{}:
	default:
	}
	return nil
}

func encodeByShard(cluster string, batch model.Batch) (shards []int16, blobs [][]byte) {
	var parts [shardCount]model.Batch
	var shard int16
	for _, entry := range batch.Entries {
		shard = shardOf(history.NameID(cluster, entry.Key.Name))
		parts[shard].Entries = append(parts[shard].Entries, entry)
	}
	parts[shard].Sources = batch.Sources // They belong to no key, so they ride with any.

	w := writers.Get().(*wire.Writer)
	defer writers.Put(w)
	for i, part := range parts {
		if len(part.Entries)+len(part.Sources) > 0 {
			shards, blobs = append(shards, int16(i)), append(blobs, w.Batch(part))
		}
	}
	return shards, blobs
}

// readBatch adds a row of the inbox to the round's work.
func (r *round) readBatch(cluster string, blob []byte) error {
	sources, err := r.reader.Batch(blob, func(key model.Key) *model.Entry { return r.entry(cluster, key) })
	if err != nil {
		return fmt.Errorf("%w: %w", wire.ErrDamaged, err) // An unknown version too: the schema is no newer than this program.
	}
	r.sources.add(cluster, sources)
	return nil
}

// drainInbox takes the oldest rows of the round's shard. A blob is valid only during read.
func (r *round) drainInbox(ctx context.Context, read func(cluster string, blob []byte) error) error {
	rows, _ := r.tx.Query(ctx, `
		DELETE FROM inbox
		WHERE shard = $1 AND id = ANY (ARRAY(
			SELECT id FROM (
				SELECT id, sum(size) OVER (ORDER BY id) - size AS before
				FROM (SELECT id, octet_length(batch) AS size FROM inbox WHERE shard = $1 ORDER BY id LIMIT $2) AS oldest
			) AS running
			WHERE before < $3))
		RETURNING cluster, batch`, r.shard, roundRows, roundBytes)
	var cluster string
	var blob pgtype.DriverBytes
	_, err := pgx.ForEachRow(rows, []any{&cluster, &blob}, func() error { return read(cluster, blob) })
	if err != nil {
		return fmt.Errorf("read the inbox: %w", err)
	}
	return nil
}
