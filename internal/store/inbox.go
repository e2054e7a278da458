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
	// ShardCount is the number of rows in the shards table.
	ShardCount = 16
	// maxDrainBytes is how much of the inbox one transaction is offered, beyond the first row.
	maxDrainBytes = 4 << 20
	// maxRowKeys bounds the work in a row, which is the least that a transaction can take.
	maxRowKeys = 250
)

var writers = sync.Pool{New: func() any { return &wire.Writer{} }}

func shardOf(name model.ID) int16 { return int16(name % ShardCount) }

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
	var parts [ShardCount]model.Batch
	var shard int16
	for _, entry := range batch.Entries {
		shard = shardOf(history.NameID(cluster, entry.Key.Name))
		parts[shard].Entries = append(parts[shard].Entries, entry)
	}
	parts[shard].Sources = batch.Sources // They belong to no key, so any shard will do.

	w := writers.Get().(*wire.Writer)
	defer writers.Put(w)
	for i, part := range parts {
		for len(part.Entries) > maxRowKeys {
			shards, blobs = append(shards, int16(i)), append(blobs, w.Batch(model.Batch{Entries: part.Entries[:maxRowKeys]}))
			part.Entries = part.Entries[maxRowKeys:]
		}
		if len(part.Entries)+len(part.Sources) > 0 {
			shards, blobs = append(shards, int16(i)), append(blobs, w.Batch(part))
		}
	}
	return shards, blobs
}

// Appended receives a value after this replica has appended a batch. It is for one receiver.
func (s *Store) Appended() <-chan struct{} { return s.wake }

// DecodeBatch reads a row of the inbox. It adds each key's observations to the entry that
// entryOf returns, and returns the counts of lines by source.
func DecodeBatch(reader *wire.Reader, blob []byte, entryOf func(model.Key) *model.Entry) ([]*model.SourceStats, error) {
	sources, err := reader.Batch(blob, entryOf)
	if err != nil {
		// An unknown version is damage too, since the schema is no newer than this program.
		return nil, fmt.Errorf("%w: %w", wire.ErrDamaged, err)
	}
	return sources, nil
}

// Decoder returns the transaction's decoder, so that batches share values with the histories it reads.
func (t *ShardTx) Decoder() *wire.Reader { return &t.reader }

// DrainInbox passes waiting rows to read for as long as it wants more, and deletes those from the
// inbox. Clusters take turns, so that one's backlog holds up no other. A blob is valid only during the call.
func (t *ShardTx) DrainInbox(ctx context.Context, read func(cluster string, blob []byte) (more bool, err error)) error {
	waiting, args := `shard = ANY ($2) AND (family IS NULL OR family <> ALL ($3))`, []any{maxDrainBytes, t.claim.Shards, t.slowNames}
	if t.OnSlowName() {
		waiting, args = `slow AND family = $2`, []any{maxDrainBytes, int64(t.claim.SlowName)}
	}
	rows, _ := t.tx.Query(ctx, `
		SELECT place, cluster, (SELECT batch FROM inbox WHERE ctid = place) FROM (
			SELECT *, sum(size) OVER (ORDER BY turn, id) - size AS before FROM (
				SELECT ctid AS place, id, cluster, octet_length(batch) AS size, sum(octet_length(batch)) OVER (PARTITION BY cluster ORDER BY id) AS turn
				FROM inbox WHERE `+waiting+`) AS waiting
		) AS turns WHERE before < $1`, args...)
	var taken []pgtype.TID
	var place pgtype.TID
	var cluster string
	var blob pgtype.DriverBytes
	more := true
	_, err := pgx.ForEachRow(rows, []any{&place, &cluster, &blob}, func() (err error) {
		if more {
			taken = append(taken, place)
			more, err = read(cluster, blob)
		}
		return err
	})
	if err == nil && len(taken) > 0 {
		_, err = t.tx.Exec(ctx, `DELETE FROM inbox WHERE ctid = ANY ($1)`, taken)
	}
	if err != nil {
		return fmt.Errorf("read the inbox: %w", err)
	}
	return nil
}
