package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Keys of transaction-level advisory locks.
const (
	migrationLock int64 = 0x6c6f6f7077000001 + iota
	// totalsLock guards the rows that all shards share: problems, counters and sources.
	totalsLock
	replicasLock
)

// idleTimeout makes Postgres end the transaction of a replica that hangs, or loses its network,
// while it holds locks.
const idleTimeout = `set_config('idle_in_transaction_session_timeout', '30s', true)`

// lockTimeout is for a transaction that holds a claim or totalsLock. Those keep other workers from
// its rows, so a long wait is for another client, and would hold up all who wait behind it.
const lockTimeout = `set_config('lock_timeout', '500ms', true)`

// lockTotals is a select list that waits its turn for totalsLock, which is $1.
const lockTotals = `set_config('lock_timeout', '0', true), pg_advisory_xact_lock($1), ` + lockTimeout

// ErrLocked tells that a row or a table was needed, and locked.
var ErrLocked = errors.New("another client of Postgres holds a lock; look for an open transaction in pg_stat_activity")

// explainLock adds [ErrLocked] to the error of a statement that met lockTimeout.
func explainLock(err error) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == "55P03" {
		return fmt.Errorf("%w: %w", ErrLocked, err)
	}
	return err
}

// LockedNames returns those of some names that have a row which another transaction has locked.
// It briefly locks all their other rows, which is too costly for an ordinary round.
func (t *ShardTx) LockedNames(ctx context.Context, names []model.ID) ([]model.ID, error) {
	trial, err := t.tx.Begin(ctx)
	if err != nil {
		return nil, fmt.Errorf("look for locked rows: %w", err)
	}
	rows, _ := trial.Query(ctx, `
		WITH l AS (SELECT id, family FROM ledgers WHERE family = ANY ($1)),
		o AS (SELECT o.id, family FROM l JOIN objects o ON o.ledger = l.id),
		i AS (
			SELECT i.id, family FROM o JOIN incidents i ON i.object = o.id
			UNION -- An operator's fault has no object.
			SELECT i.id, family FROM l JOIN incidents i ON i.ledger = l.id WHERE i.current_severity > 0)
		SELECT family FROM l WHERE NOT EXISTS (SELECT FROM ledgers WHERE id = l.id FOR UPDATE SKIP LOCKED)
		UNION SELECT family FROM o WHERE NOT EXISTS (SELECT FROM objects WHERE id = o.id FOR UPDATE SKIP LOCKED)
		UNION SELECT family FROM i WHERE NOT EXISTS (SELECT FROM incidents WHERE id = i.id FOR UPDATE SKIP LOCKED)
		UNION SELECT family FROM l JOIN segments s ON s.ledger = l.id
			WHERE NOT EXISTS (SELECT FROM segments WHERE ledger = s.ledger AND until = s.until FOR UPDATE SKIP LOCKED)`, int64s(slices.DeleteFunc(slices.Clone(names), t.LeavesAlone)))
	locked, err := pgx.CollectRows(rows, pgx.RowTo[model.ID])
	if err := cmp.Or(err, trial.Rollback(ctx)); err != nil {
		return nil, fmt.Errorf("look for locked rows: %w", err)
	}
	return locked, nil
}
