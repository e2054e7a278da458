package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/loopwatch/loopwatch/internal/history/wire"
	"github.com/loopwatch/loopwatch/internal/model"
)

// maxDrainBytes is how much of the inbox one transaction is offered, beyond the first row.
const maxDrainBytes = 4 << 20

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
	waiting, args := `shard = ANY ($2) AND (family IS NULL OR family <> ALL ($3))`, []any{maxDrainBytes, t.claim.Shards, t.leftAlone}
	if t.OnSlowName() {
		waiting, args = `slow AND family = $2`, []any{maxDrainBytes, int64(t.claim.SlowName)}
	}
	rows, _ := t.tx.Query(ctx, `
		SELECT place, cluster, arrived, (SELECT batch FROM inbox WHERE ctid = place) FROM (
			SELECT *, sum(size) OVER (ORDER BY turn, id) - size AS before FROM (
				SELECT ctid AS place, id, cluster, arrived, octet_length(batch) AS size, sum(octet_length(batch)) OVER (PARTITION BY cluster ORDER BY arrived, id) AS turn
				FROM inbox WHERE `+waiting+`) AS waiting
		) AS turns WHERE before < $1`, args...)
	var taken []pgtype.TID
	var place pgtype.TID
	var cluster string
	var arrived time.Time
	var blob pgtype.DriverBytes
	more := true
	_, err := pgx.ForEachRow(rows, []any{&place, &cluster, &arrived, &blob}, func() (err error) {
		if more {
			taken = append(taken, place)
			if arrived.Before(t.arrival(cluster)) {
				t.waitingSince[cluster] = arrived
			}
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

// arrival is the time for a cluster's evidence that goes back to the inbox, so that its lag still shows.
func (t *ShardTx) arrival(cluster string) time.Time {
	return cmp.Or(t.waitingSince[cluster], t.now.UTC())
}

// PassOn puts entries back in the inbox, each for its own shard.
func (t *ShardTx) PassOn(ctx context.Context, cluster string, entries []*model.Entry) error {
	rows := byShard(&t.writer, cluster, model.Batch{Entries: entries})
	insert, args := rows.insert(cluster, t.arrival(cluster))
	if _, err := t.tx.Exec(ctx, insert, args...); err != nil {
		return fmt.Errorf("pass evidence on to its shards: %w", err)
	}
	return nil
}
