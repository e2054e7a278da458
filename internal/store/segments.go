package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
)

// segmentBuffer is how many bytes of segments are buffered before they are written.
const segmentBuffer = 1 << 20

// SegmentAt implements [history.Store]. A replay moves forward in time, so it never asks
// for a segment that is still pending.
func (t *ShardTx) SegmentAt(ctx context.Context, id model.ID, at model.Time) (*history.Segment, error) {
	var blob []byte
	err := t.tx.QueryRow(ctx, `SELECT segment FROM segments WHERE ledger = $1 AND until > $2 ORDER BY until LIMIT 1`,
		int64(id), int64(at)).Scan(&blob)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read a segment: %w", err)
	}
	segment, err := history.DecodeSegment(&t.reader, blob)
	return segment, history.Damaged(id, err)
}

// PutSegment implements [history.Store].
func (t *ShardTx) PutSegment(ctx context.Context, of *history.History, segment *history.Segment) error {
	p, blob := &t.segments, segment.Encode(&t.writer)
	p.ids, p.shards = append(p.ids, int64(of.ID())), append(p.shards, shardOf(of.NameID()))
	p.untils, p.blobs = append(p.untils, int64(segment.Until)), append(p.blobs, blob)
	if p.bytes += len(blob); p.bytes < segmentBuffer {
		return nil
	}
	batch := &pgx.Batch{}
	p.queue(batch, t.now)
	if err := t.tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("save segments: %w", err)
	}
	return nil
}

type pendingSegments struct {
	ids, untils []int64
	shards      []int16
	blobs       [][]byte
	bytes       int
}

func (p *pendingSegments) queue(batch *pgx.Batch, now model.Time) {
	if len(p.blobs) == 0 {
		return
	}
	starts, sizes, joined := joinBlobs(p.blobs)
	batch.Queue(`
		INSERT INTO segments (ledger, until, shard, segment, arrived)
		SELECT ledger, until, shard, substr($6::bytea, start, size), $7::timestamptz
		FROM unnest($1::bigint[], $2::bigint[], $3::smallint[], $4::int[], $5::int[]) AS n (ledger, until, shard, start, size)
		ON CONFLICT (ledger, until) DO UPDATE SET segment = excluded.segment, arrived = excluded.arrived`,
		p.ids, p.untils, p.shards, starts, sizes, joined, now.UTC())
	*p = pendingSegments{}
}
