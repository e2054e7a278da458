package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// roundDue is how many keys that have fallen due a round takes.
	roundDue = 2000
	// maxFamily is how many namesakes are read to place a line with no namespace.
	maxFamily = 1000
	// segmentBuffer is how many bytes of segments are gathered before they are written.
	segmentBuffer = 4 << 20
)

// loadHistories reads the ledgers that have new evidence, and those of the same names with
// no namespace, which the judge would ask for one by one.
func (r *round) loadHistories(ctx context.Context) error {
	for id := range r.entries {
		r.ledgers[id] = nil
	}
	for id := range r.families {
		r.ledgers[id] = nil
	}
	_, err := r.queryHistories(ctx, `id = ANY ($1)`, int64s(slices.Collect(maps.Keys(r.ledgers))))
	return err
}

// loadDue puts the keys that have fallen due on the round's list.
func (r *round) loadDue(ctx context.Context) error {
	due, err := r.queryHistories(ctx, `shard = $1 AND due <= $2 ORDER BY due LIMIT $3`, r.shard, r.now.UTC(), roundDue)
	for _, l := range due {
		r.entry(l.Cluster, l.Key)
	}
	return err
}

func (r *round) queryHistories(ctx context.Context, condition string, args ...any) ([]*history.History, error) {
	rows, _ := r.tx.Query(ctx, `SELECT id, ledger FROM ledgers WHERE `+condition, args...)
	var found []*history.History
	var id int64
	var blob pgtype.DriverBytes
	_, err := pgx.ForEachRow(rows, []any{&id, &blob}, func() (err error) {
		if r.ledgers[model.ID(id)] == nil {
			r.ledgers[model.ID(id)], err = r.decodeHistory(model.ID(id), blob)
		}
		found = append(found, r.ledgers[model.ID(id)])
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read ledgers: %w", err)
	}
	return found, nil
}

func (r *round) decodeHistory(id model.ID, blob []byte) (*history.History, error) {
	l, err := history.Decode(&r.reader, blob)
	if err == nil && l.ID() != id {
		err = errors.New("it names another key")
	}
	return l, history.Damaged(id, err)
}

// History implements [history.Store].
func (r *round) History(ctx context.Context, id model.ID) (*history.History, error) {
	if l, known := r.ledgers[id]; known {
		return l, nil
	}
	_, err := r.queryHistories(ctx, `id = $1`, int64(id))
	return r.ledgers[id], err
}

// Family implements [history.Store].
func (r *round) SameName(ctx context.Context, family model.ID) ([]*history.History, error) {
	return r.queryHistories(ctx, `family = $1 LIMIT $2`, int64(family), maxFamily)
}

// SegmentAt implements [history.Store]. A replay moves forward in time, so it never asks
// for a segment that is still pending.
func (r *round) SegmentAt(ctx context.Context, id model.ID, at model.Time) (*history.Segment, error) {
	var blob []byte
	err := r.tx.QueryRow(ctx, `SELECT segment FROM segments WHERE ledger = $1 AND until > $2 ORDER BY until LIMIT 1`,
		int64(id), int64(at)).Scan(&blob)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read a segment: %w", err)
	}
	segment, err := history.DecodeSegment(&r.reader, blob)
	return segment, history.Damaged(id, err)
}

// PutSegment implements [history.Store].
func (r *round) PutSegment(ctx context.Context, id model.ID, segment *history.Segment) error {
	p, blob := &r.segments, segment.Encode(&r.writer)
	p.ledgers, p.untils, p.blobs = append(p.ledgers, int64(id)), append(p.untils, int64(segment.Until)), append(p.blobs, blob)
	if p.bytes += len(blob); p.bytes < segmentBuffer {
		return nil
	}
	batch := &pgx.Batch{}
	p.queue(batch, r.shard, r.now)
	if err := r.tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("save segments: %w", err)
	}
	return nil
}

type pendingSegments struct {
	ledgers, untils []int64
	blobs           [][]byte
	bytes           int
}

func (p *pendingSegments) queue(batch *pgx.Batch, shard int16, now model.Time) {
	if len(p.blobs) == 0 {
		return
	}
	batch.Queue(`
		INSERT INTO segments (ledger, until, segment, arrived, shard)
		SELECT *, $4::timestamptz, $5::smallint FROM unnest($1::bigint[], $2::bigint[], $3::bytea[])
		ON CONFLICT (ledger, until) DO UPDATE SET segment = excluded.segment, arrived = excluded.arrived`,
		p.ledgers, p.untils, p.blobs, now.UTC(), shard)
	*p = pendingSegments{}
}

// queueHistories saves ledgers that were judged, or else compacted, which moves no deadline.
func (r *round) queueHistories(batch *pgx.Batch, ledgers []*history.History, compact bool) {
	if len(ledgers) == 0 {
		return
	}
	batch.Queue(`
		INSERT INTO ledgers (id, family, due, arrived, ledger, cluster, shard, compact)
		SELECT *, $7::smallint, $8::boolean FROM unnest($1::bigint[], $2::bigint[], $3::timestamptz[], $4::timestamptz[], $5::bytea[], $6::text[])
		ON CONFLICT (id) DO UPDATE SET due = CASE WHEN excluded.compact THEN ledgers.due ELSE excluded.due END,
			arrived = excluded.arrived, ledger = excluded.ledger, compact = excluded.compact`,
		column(ledgers, func(l *history.History) int64 { return int64(l.ID()) }),
		column(ledgers, func(l *history.History) int64 { return int64(l.NameID()) }),
		column(ledgers, func(l *history.History) pgtype.Timestamptz {
			// Rounded up to what Postgres keeps, or the key would be judged just too early, and again.
			return pgtype.Timestamptz{Time: l.Due.UTC().Add(time.Microsecond - 1).Truncate(time.Microsecond), Valid: l.Due != 0}
		}),
		column(ledgers, func(l *history.History) time.Time { return l.Arrived.UTC().Truncate(r.grain).Add(r.grain) }),
		column(ledgers, func(l *history.History) []byte { return l.Encode(&r.writer) }),
		column(ledgers, func(l *history.History) string { return l.Cluster }),
		r.shard, compact)
}
