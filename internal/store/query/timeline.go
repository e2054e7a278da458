package query

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/history/wire"
	"github.com/loopwatch/loopwatch/internal/model"
)

// A timeline is drawn from at most this much of an object's latest evidence, and from samples of the rest.
const (
	timelineBytes    = 3 << 20
	timelineSegments = 120
	timelineSamples  = model.TimelineSteps / 2
	sampleBytes      = 8 << 20
)

// ObjectDetail is an object with what has happened to it.
type ObjectDetail struct {
	model.ObjectSummary
	Timeline model.Timeline `json:"timeline"`
}

// Object returns one object with its timeline since a time, which may be zero, or [ErrNotFound].
func (r *Reader) Object(ctx context.Context, id model.ID, since model.Time) (detail ObjectDetail, err error) {
	// Both reads must see one snapshot, or the worker could seal a segment between them.
	err = pgx.BeginTxFunc(ctx, r.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		var historyID model.ID
		var blob []byte
		detail.ObjectSummary, err = scanObject(tx.QueryRow(ctx,
			`SELECT `+objectColumns+`, ledger, (SELECT l.ledger FROM ledgers l WHERE l.id = objects.ledger) FROM objects WHERE id = $1`, int64(id)), &historyID, &blob)
		if err != nil {
			return err
		}
		var reader wire.Reader
		stored, err := history.Decode(&reader, blob)
		if err != nil {
			return history.Damaged(historyID, err)
		}
		sealed, err := timelineSegmentsOf(ctx, tx, &reader, stored.ID(), since)
		if err != nil {
			return err
		}
		detail.Timeline, err = stored.Timeline(id, sealed, r.config, since, model.At(r.now()))
		return history.Damaged(historyID, err)
	})
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNotFound
	}
	if err != nil {
		return ObjectDetail{}, fmt.Errorf("object %s: %w", id, err)
	}
	return detail, nil
}

// timelineSegmentsOf returns the latest segments since a time, and of the older ones the first in each
// equal span of time. So the oldest is among them, and so is each that covers a long pause.
func timelineSegmentsOf(ctx context.Context, tx pgx.Tx, reader *wire.Reader, id model.ID, since model.Time) ([]*history.Segment, error) {
	rows, _ := tx.Query(ctx, `
		WITH latest AS (
			SELECT until FROM (
				SELECT until, sum(octet_length(segment)) OVER (ORDER BY until DESC) AS bytes
				FROM segments WHERE ledger = $1 AND until > $2 ORDER BY until DESC LIMIT $3
			) AS counted WHERE bytes <= $4
		), older AS (
			SELECT until, width_bucket(until::numeric, (min(until) OVER ())::numeric, (max(until) OVER ())::numeric + 1, $5::int) AS span
			FROM segments WHERE ledger = $1 AND until > $2 AND until < (SELECT min(until) FROM latest)
		), samples AS (
			SELECT until, sum(octet_length(segment)) OVER (ORDER BY until) AS bytes
			FROM segments WHERE ledger = $1 AND until IN (SELECT min(until) FROM older GROUP BY span)
		)
		SELECT segment FROM segments WHERE ledger = $1 AND until IN (SELECT until FROM latest UNION SELECT until FROM samples WHERE bytes <= $6)
		ORDER BY until`, int64(id), int64(since), timelineSegments, timelineBytes, timelineSamples, sampleBytes)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*history.Segment, error) {
		var blob []byte
		if err := row.Scan(&blob); err != nil {
			return nil, err
		}
		segment, err := history.DecodeSegment(reader, blob)
		return segment, history.Damaged(id, err)
	})
}
