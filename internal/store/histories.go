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

// ErrTooLarge tells that some histories take more memory than they were given.
var ErrTooLarge = errors.New("the histories are too large to evaluate together")

// LoadHistories reads histories into the cache with one query, so that [ShardTx.History] need
// not read them one by one. It returns [ErrTooLarge] once they take more than maxBytes.
func (t *ShardTx) LoadHistories(ctx context.Context, ids []model.ID, maxBytes int) error {
	for _, id := range ids {
		t.histories[id] = nil
	}
	before := t.reader.Size()
	return t.readHistories(ctx, func(h *history.History) error {
		if t.histories[h.ID()] = h; t.reader.Size()-before > maxBytes {
			return ErrTooLarge
		}
		return nil
	}, `id = ANY ($1)`, int64s(slices.Collect(maps.Keys(t.histories))))
}

// Loaded reports whether a history has been read from the database in this transaction.
func (t *ShardTx) Loaded(id model.ID) bool { return t.histories[id] != nil }

// DueHistories lists up to limit histories whose deadlines have passed, most overdue first.
func (t *ShardTx) DueHistories(ctx context.Context, limit int) ([]model.ID, error) {
	rows, _ := t.tx.Query(ctx, `
		SELECT id FROM unnest($1::smallint[]) AS s (shard), LATERAL (
			SELECT id, due FROM ledgers WHERE shard = s.shard AND due <= $2 AND family <> ALL ($4) ORDER BY due LIMIT $3) AS l
		ORDER BY due LIMIT $3`, t.claim.Shards, t.now.UTC(), limit, t.slowNames)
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
		t.claim.onlyShard(), t.now.UTC(), t.now.Add(-verdict.DoubtLasts).UTC())
	return err
}

// Postpone moves a history's deadline.
func (t *ShardTx) Postpone(ctx context.Context, id model.ID, until model.Time) error {
	_, err := t.tx.Exec(ctx, `UPDATE ledgers SET due = $2 WHERE id = $1`, int64(id), until.UTC())
	return err
}

// readHistories calls visit for each history that meets a condition, and caches none.
func (t *ShardTx) readHistories(ctx context.Context, visit func(*history.History) error, condition string, args ...any) error {
	rows, _ := t.tx.Query(ctx, `SELECT id, deleted_until, ledger FROM ledgers WHERE `+condition, args...)
	var id, deletedUntil int64
	var blob pgtype.DriverBytes
	if _, err := pgx.ForEachRow(rows, []any{&id, &deletedUntil, &blob}, func() error {
		h, err := history.Decode(&t.reader, blob)
		if err == nil && h.ID() != model.ID(id) {
			err = errors.New("it names another key")
		}
		if err != nil {
			return history.Damaged(model.ID(id), err)
		}
		h.DeletedUntil = model.Time(deletedUntil)
		return visit(h)
	}); err != nil {
		return fmt.Errorf("read histories: %w", err)
	}
	return nil
}

// History implements [history.Store].
func (t *ShardTx) History(ctx context.Context, id model.ID) (*history.History, error) {
	if h, known := t.histories[id]; known {
		return h, nil
	}
	err := t.readHistories(ctx, func(h *history.History) error {
		t.histories[id] = h
		return nil
	}, `id = $1`, int64(id))
	return t.histories[id], err
}

// SameName implements [history.Store].
func (t *ShardTx) SameName(ctx context.Context, name model.ID, visit func(*history.History) error) error {
	return t.readHistories(ctx, visit, `family = $1`, int64(name))
}

// queueHistories saves histories. Saving compacted ones leaves their deadlines as they are.
func (t *ShardTx) queueHistories(batch *pgx.Batch, histories []*history.History, compact bool) {
	// An upsert would lock each row before it updates it, which costs half as much again.
	stored, fresh := partition(histories, func(h *history.History) bool { return compact || t.Loaded(h.ID()) })
	if len(stored) > 0 {
		batch.Queue(`
			UPDATE ledgers l SET due = CASE WHEN $6 THEN l.due ELSE n.due END, arrived = n.arrived,
				outdated_after = n.outdated_after, ledger = n.ledger, compact = $6
			FROM unnest($1::bigint[], $2::timestamptz[], $3::timestamptz[], $4::bigint[], $5::bytea[]) AS n (id, due, arrived, outdated_after, ledger)
			WHERE l.id = n.id`, append(t.changingColumns(stored), compact)...)
	}
	if len(fresh) > 0 {
		batch.Queue(`
			INSERT INTO ledgers (id, due, arrived, outdated_after, ledger, family, cluster, shard, compact)
			SELECT *, false FROM unnest($1::bigint[], $2::timestamptz[], $3::timestamptz[], $4::bigint[], $5::bytea[],
				$6::bigint[], $7::text[], $8::smallint[])`, append(t.changingColumns(fresh),
			column(fresh, func(h *history.History) int64 { return int64(h.NameID()) }),
			column(fresh, func(h *history.History) string { return h.Cluster }),
			column(fresh, func(h *history.History) int16 { return shardOf(h.NameID()) }))...)
	}
}

// changingColumns returns id, due, arrived, outdated_after and ledger.
func (t *ShardTx) changingColumns(histories []*history.History) []any {
	return []any{
		column(histories, func(h *history.History) int64 { return int64(h.ID()) }),
		column(histories, func(h *history.History) pgtype.Timestamptz {
			// Round up to the microseconds that Postgres keeps. Otherwise the key would be
			// evaluated just before its deadline, and then again.
			return pgtype.Timestamptz{Time: h.Due.UTC().Add(time.Microsecond - 1).Truncate(time.Microsecond), Valid: h.Due != 0}
		}),
		column(histories, func(h *history.History) time.Time {
			return h.Arrived.UTC().Truncate(t.claim.ArrivalStep).Add(t.claim.ArrivalStep)
		}),
		column(histories, func(h *history.History) pgtype.Int8 {
			until, outdated := h.OutdatedAfter()
			return pgtype.Int8{Int64: int64(until), Valid: outdated}
		}),
		column(histories, func(h *history.History) []byte { return h.Encode(&t.writer) }),
	}
}
