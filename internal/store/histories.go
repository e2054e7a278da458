package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/loopwatch/loopwatch/internal/detect/verdict"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
)

// ErrTooLarge tells that some histories take more memory than they were given.
var ErrTooLarge = errors.New("the histories are too large to evaluate together")

// historyMemory counts the bytes that a transaction holds for histories.
type historyMemory struct {
	limit int
	// kept is stored histories and changed incidents, which stay until the transaction ends.
	kept int
	// decoded is the histories of the name that is being evaluated.
	decoded int
}

func (m historyMemory) check() error {
	if m.kept+m.decoded > m.limit {
		return ErrTooLarge
	}
	return nil
}

// storedHistory is a row of the table ledgers. It is decoded only when its name's turn comes, and
// encoded again right after, since a decoded history takes several times the memory.
type storedHistory struct {
	id           model.ID
	deletedUntil model.Time
	blob         []byte
}

// LoadHistories reads histories with one query, so that [ShardTx.History] need not read them one by
// one. From then on, the transaction's methods return [ErrTooLarge] if histories take more than maxBytes.
// It reads none of a name that it [ShardTx.LeavesAlone].
func (t *ShardTx) LoadHistories(ctx context.Context, ids []model.ID, maxBytes int) error {
	t.histories, t.memory = make(map[model.ID]*storedHistory, len(ids)), historyMemory{limit: maxBytes}
	for _, id := range ids {
		t.histories[id] = nil
	}
	if err := t.lockHistories(ctx, ids...); err != nil && !errors.Is(err, ErrLocked) {
		return err
	}
	return t.readRows(ctx, t.keep, `id = ANY ($1) AND family <> ALL ($2)`, int64s(ids), t.leftAlone)
}

func (t *ShardTx) keep(row storedHistory) error {
	row.blob = slices.Clone(row.blob)
	t.histories[row.id] = &row
	t.memory.kept += len(row.blob)
	return t.memory.check()
}

// Loaded reports whether a history has been read from the database in this transaction.
func (t *ShardTx) Loaded(id model.ID) bool { return t.histories[id] != nil }

// DueHistories lists up to limit histories whose deadlines have passed, most overdue first.
func (t *ShardTx) DueHistories(ctx context.Context, limit int) ([]model.ID, error) {
	rows, _ := t.tx.Query(ctx, `
		SELECT id FROM unnest($1::smallint[]) AS s (shard), LATERAL (
			SELECT id, due FROM ledgers WHERE shard = s.shard AND due <= $2 AND family <> ALL ($4) ORDER BY due LIMIT $3) AS l
		ORDER BY due LIMIT $3`, t.claim.Shards, t.now.UTC(), limit, t.leftAlone)
	due, err := pgx.CollectRows(rows, pgx.RowTo[model.ID])
	if err != nil {
		return nil, fmt.Errorf("list the histories that are due: %w", err)
	}
	return due, nil
}

// MakeUnsettledDue has the shard's histories evaluated again if they have a deadline, as every open
// incident does, or leave the verdict in doubt. It reports whether it had to skip some that are locked.
func (t *ShardTx) MakeUnsettledDue(ctx context.Context) (skipped bool, err error) {
	err = t.tx.QueryRow(ctx, `
		WITH unsettled AS (
			SELECT id FROM ledgers WHERE shard = $1 AND id IN (
				SELECT id FROM ledgers WHERE shard = $1 AND due > $2
				UNION SELECT ledger FROM objects WHERE failure_lapses > $2
				UNION SELECT ledger FROM incidents WHERE doubted_since > $3)
		), made AS (
			UPDATE ledgers SET due = least(due, $2)
			WHERE id IN (SELECT id FROM ledgers WHERE id IN (TABLE unsettled) FOR UPDATE SKIP LOCKED) RETURNING id
		)
		SELECT (SELECT count(*) FROM made) < (SELECT count(*) FROM unsettled)`,
		t.claim.onlyShard(), t.now.UTC(), t.now.Add(-verdict.DoubtLasts).UTC()).Scan(&skipped)
	return skipped, err
}

// Postpone moves a history's deadline.
func (t *ShardTx) Postpone(ctx context.Context, id model.ID, until model.Time) error {
	_, err := t.tx.Exec(ctx, `UPDATE ledgers SET due = $2 WHERE id = $1`, int64(id), until.UTC())
	return err
}

// readRows calls visit for each history that meets a condition. A blob is valid only during the call.
func (t *ShardTx) readRows(ctx context.Context, visit func(storedHistory) error, condition string, args ...any) error {
	rows, _ := t.tx.Query(ctx, `SELECT id, deleted_until, ledger FROM ledgers WHERE `+condition, args...)
	var id, deletedUntil int64
	var blob pgtype.DriverBytes
	if _, err := pgx.ForEachRow(rows, []any{&id, &deletedUntil, &blob}, func() error {
		return visit(storedHistory{model.ID(id), model.Time(deletedUntil), blob})
	}); err != nil {
		return fmt.Errorf("read histories: %w", err)
	}
	return nil
}

// readHistories is like readRows, and decodes each row.
func (t *ShardTx) readHistories(ctx context.Context, visit func(*history.History) error, condition string, args ...any) error {
	return t.readRows(ctx, func(row storedHistory) error {
		h, err := t.decode(row)
		if err != nil {
			return err
		}
		return visit(h)
	}, condition, args...)
}

func (t *ShardTx) decode(row storedHistory) (*history.History, error) {
	h, err := history.Decode(&t.reader, row.blob)
	if err == nil && h.ID() != row.id {
		err = errors.New("it names another key")
	}
	if err != nil {
		return nil, history.Damaged(row.id, err)
	}
	h.DeletedUntil = row.deletedUntil
	return h, nil
}

// History implements [history.Store]. Each call returns a new copy. It returns [ErrLocked] if it
// finds that the name must be left alone.
func (t *ShardTx) History(ctx context.Context, id model.ID) (*history.History, error) {
	if _, known := t.histories[id]; !known {
		if err := t.lockHistories(ctx, id); err != nil {
			return nil, err
		}
		if err := t.readRows(ctx, t.keep, `id = $1`, int64(id)); err != nil {
			return nil, err
		}
	}
	if !t.Loaded(id) {
		return nil, nil
	}
	before := t.reader.Size()
	h, err := t.decode(*t.histories[id])
	t.memory.decoded += t.reader.Size() - before
	return h, cmp.Or(err, t.memory.check())
}

// KeyOf returns the cluster and the key of a history that is [ShardTx.Loaded].
func (t *ShardTx) KeyOf(id model.ID) (cluster string, key model.Key, err error) {
	h, err := t.decode(*t.histories[id])
	if err != nil {
		return "", model.Key{}, err
	}
	return h.Cluster, h.Key, nil
}

// SameName implements [history.Store].
func (t *ShardTx) SameName(ctx context.Context, name model.ID, visit func(*history.History) error) error {
	return t.readHistories(ctx, visit, `family = $1`, int64(name))
}
