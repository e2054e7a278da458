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

	"github.com/loopwatch/loopwatch/internal/detect/verdict"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// maxDue is how many of the histories that are due one transaction takes.
	maxDue = 2000
	// maxSameName is how many histories of one name are read to place a line that has no namespace.
	maxSameName = 1000
	// segmentBuffer is how many bytes of segments are buffered before they are written.
	segmentBuffer = 4 << 20
)

// LoadHistories reads histories into the cache with one query, so that [ShardTx.History] need
// not read them one by one.
func (t *ShardTx) LoadHistories(ctx context.Context, ids []model.ID) error {
	for _, id := range ids {
		t.histories[id] = nil
	}
	_, err := t.queryHistories(ctx, `id = ANY ($1)`, int64s(slices.Collect(maps.Keys(t.histories))))
	return err
}

// Loaded reports whether a history has been read from the database in this transaction.
func (t *ShardTx) Loaded(id model.ID) bool { return t.histories[id] != nil }

// DueHistories returns the histories whose deadlines have passed, most overdue first.
func (t *ShardTx) DueHistories(ctx context.Context) ([]*history.History, error) {
	return t.queryHistories(ctx, `shard = $1 AND due <= $2 ORDER BY due LIMIT $3`, t.claim.Shard, t.now.UTC(), maxDue)
}

// DueHistoryIDs is like [ShardTx.DueHistories] but decodes nothing, so damage cannot make it fail.
func (t *ShardTx) DueHistoryIDs(ctx context.Context) ([]model.ID, error) {
	rows, _ := t.tx.Query(ctx, `SELECT id FROM ledgers WHERE shard = $1 AND due <= $2 ORDER BY due LIMIT $3`, t.claim.Shard, t.now.UTC(), maxDue)
	due, err := pgx.CollectRows(rows, pgx.RowTo[model.ID])
	if err != nil {
		return nil, fmt.Errorf("list the histories that are due: %w", err)
	}
	return due, nil
}

// MakeUnsettledDue has the shard's histories evaluated again if they have a deadline, as every open
// incident does, or leave the verdict in doubt.
func (t *ShardTx) MakeUnsettledDue(ctx context.Context) error {
	_, err := t.tx.Exec(ctx, `
		UPDATE ledgers SET due = least(due, $2) WHERE shard = $1 AND id IN (
			SELECT id FROM ledgers WHERE shard = $1 AND due > $2
			UNION SELECT ledger FROM objects WHERE failure_lapses > $2
			UNION SELECT ledger FROM incidents WHERE doubted_since > $3)`,
		t.claim.Shard, t.now.UTC(), t.now.Add(-verdict.DoubtLasts).UTC())
	return err
}

// Postpone moves a history's deadline.
func (t *ShardTx) Postpone(ctx context.Context, id model.ID, until model.Time) error {
	_, err := t.tx.Exec(ctx, `UPDATE ledgers SET due = $2 WHERE id = $1`, int64(id), until.UTC())
	return err
}

func (t *ShardTx) queryHistories(ctx context.Context, condition string, args ...any) ([]*history.History, error) {
	rows, _ := t.tx.Query(ctx, `SELECT id, ledger FROM ledgers WHERE `+condition, args...)
	var found []*history.History
	var id int64
	var blob pgtype.DriverBytes
	_, err := pgx.ForEachRow(rows, []any{&id, &blob}, func() (err error) {
		if t.histories[model.ID(id)] == nil {
			t.histories[model.ID(id)], err = t.decodeHistory(model.ID(id), blob)
		}
		found = append(found, t.histories[model.ID(id)])
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read histories: %w", err)
	}
	return found, nil
}

func (t *ShardTx) decodeHistory(id model.ID, blob []byte) (*history.History, error) {
	h, err := history.Decode(&t.reader, blob)
	if err == nil && h.ID() != id {
		err = errors.New("it names another key")
	}
	return h, history.Damaged(id, err)
}

// History implements [history.Store].
func (t *ShardTx) History(ctx context.Context, id model.ID) (*history.History, error) {
	if h, known := t.histories[id]; known {
		return h, nil
	}
	_, err := t.queryHistories(ctx, `id = $1`, int64(id))
	return t.histories[id], err
}

// SameName implements [history.Store].
func (t *ShardTx) SameName(ctx context.Context, name model.ID) ([]*history.History, error) {
	return t.queryHistories(ctx, `family = $1 LIMIT $2`, int64(name), maxSameName)
}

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
func (t *ShardTx) PutSegment(ctx context.Context, id model.ID, segment *history.Segment) error {
	p, blob := &t.segments, segment.Encode(&t.writer)
	p.ids, p.untils, p.blobs = append(p.ids, int64(id)), append(p.untils, int64(segment.Until)), append(p.blobs, blob)
	if p.bytes += len(blob); p.bytes < segmentBuffer {
		return nil
	}
	batch := &pgx.Batch{}
	p.queue(batch, t.claim.Shard, t.now)
	if err := t.tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("save segments: %w", err)
	}
	return nil
}

type pendingSegments struct {
	ids, untils []int64
	blobs       [][]byte
	bytes       int
}

func (p *pendingSegments) queue(batch *pgx.Batch, shard int16, now model.Time) {
	if len(p.blobs) == 0 {
		return
	}
	batch.Queue(`
		INSERT INTO segments (ledger, until, segment, arrived, shard)
		SELECT *, $4::timestamptz, $5::smallint FROM unnest($1::bigint[], $2::bigint[], $3::bytea[])
		ON CONFLICT (ledger, until) DO UPDATE SET segment = excluded.segment, arrived = excluded.arrived`,
		p.ids, p.untils, p.blobs, now.UTC(), shard)
	*p = pendingSegments{}
}

// queueHistories saves histories. Saving compacted ones leaves their deadlines as they are.
func (t *ShardTx) queueHistories(batch *pgx.Batch, histories []*history.History, compact bool) {
	if len(histories) == 0 {
		return
	}
	batch.Queue(`
		INSERT INTO ledgers (id, family, due, arrived, ledger, cluster, shard, compact)
		SELECT *, $7::smallint, $8::boolean FROM unnest($1::bigint[], $2::bigint[], $3::timestamptz[], $4::timestamptz[], $5::bytea[], $6::text[])
		ON CONFLICT (id) DO UPDATE SET due = CASE WHEN excluded.compact THEN ledgers.due ELSE excluded.due END,
			arrived = excluded.arrived, ledger = excluded.ledger, compact = excluded.compact`,
		column(histories, func(h *history.History) int64 { return int64(h.ID()) }),
		column(histories, func(h *history.History) int64 { return int64(h.NameID()) }),
		column(histories, func(h *history.History) pgtype.Timestamptz {
			// Round up to the microseconds that Postgres keeps. Otherwise the key would be
			// evaluated just before its deadline, and then again.
			return pgtype.Timestamptz{Time: h.Due.UTC().Add(time.Microsecond - 1).Truncate(time.Microsecond), Valid: h.Due != 0}
		}),
		column(histories, func(h *history.History) time.Time {
			return h.Arrived.UTC().Truncate(t.claim.ArrivalStep).Add(t.claim.ArrivalStep)
		}),
		column(histories, func(h *history.History) []byte { return h.Encode(&t.writer) }),
		column(histories, func(h *history.History) string { return h.Cluster }),
		t.claim.Shard, compact)
}
