package store

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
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
