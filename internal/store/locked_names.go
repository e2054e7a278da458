package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
)

// A name is locked while another transaction has locked one of its rows. Its evidence waits in the
// inbox, marked with the name. Each holder of its shard tries the rows again, so all such names go
// on in ordinary rounds once their locks end.

// LockNames takes the rows of some names without waiting, and from then on the transaction leaves
// alone each name that has one which it could not get. That is too costly for every round, so it
// does nothing unless [Claim.ExpectLocks] is set or evidence in its shards is waiting for its name.
func (t *ShardTx) LockNames(ctx context.Context, names []model.ID) error {
	if !t.claim.ExpectLocks || len(names) == 0 {
		return nil
	}
	// The locks are kept, or the other transaction could take a row between here and its update.
	rows, _ := t.tx.Query(ctx, `
		WITH l AS (SELECT id, family FROM ledgers WHERE family = ANY ($1)),
		o AS (SELECT o.id, family FROM l JOIN objects o ON o.ledger = l.id),
		i AS (
			SELECT i.id, family FROM o JOIN incidents i ON i.object = o.id
			UNION ALL SELECT i.id, family FROM l JOIN incidents i ON i.ledger = l.id WHERE i.type = 'operator-fault')
		SELECT family FROM l WHERE NOT EXISTS (SELECT FROM ledgers WHERE id = l.id FOR UPDATE SKIP LOCKED)
		UNION SELECT family FROM o WHERE NOT EXISTS (SELECT FROM objects WHERE id = o.id FOR UPDATE SKIP LOCKED)
		UNION SELECT family FROM i WHERE NOT EXISTS (SELECT FROM incidents WHERE id = i.id FOR UPDATE SKIP LOCKED)
		UNION SELECT family FROM l JOIN segments s ON s.ledger = l.id
			WHERE NOT EXISTS (SELECT FROM segments WHERE ledger = s.ledger AND until = s.until FOR UPDATE SKIP LOCKED)`,
		int64s(slices.DeleteFunc(slices.Clone(names), t.LeavesAlone)))
	locked, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return fmt.Errorf("look for locked rows: %w", err)
	}
	t.leftAlone, t.foundLocks = append(t.leftAlone, locked...), t.foundLocks || len(locked) > 0
	slices.Sort(t.leftAlone)
	return nil
}

// FoundLocks reports whether [ShardTx.LockNames] has had to leave a name alone.
func (t *ShardTx) FoundLocks() bool { return t.foundLocks }
