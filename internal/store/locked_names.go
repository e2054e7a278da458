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
	// OFFSET 0 keeps out joins that read whole tables, since ledgers has no statistics.
	rows, _ := t.tx.Query(ctx, `
		WITH l AS (SELECT id, family FROM ledgers WHERE family = ANY ($1)),
		o AS (SELECT o.id, family FROM l, LATERAL (SELECT id FROM objects WHERE ledger = l.id OFFSET 0) o),
		i AS (
			SELECT i.id, family FROM o, LATERAL (SELECT id FROM incidents WHERE object = o.id OFFSET 0) i
			UNION ALL SELECT i.id, family FROM l, LATERAL (SELECT id FROM incidents WHERE ledger = l.id AND type = 'operator-fault' OFFSET 0) i)
		SELECT family FROM l WHERE NOT EXISTS (SELECT FROM ledgers WHERE id = l.id FOR UPDATE SKIP LOCKED)
		UNION SELECT family FROM o WHERE NOT EXISTS (SELECT FROM objects WHERE id = o.id FOR UPDATE SKIP LOCKED)
		UNION SELECT family FROM i WHERE NOT EXISTS (SELECT FROM incidents WHERE id = i.id FOR UPDATE SKIP LOCKED)
		UNION SELECT family FROM l, LATERAL (SELECT until FROM segments WHERE ledger = l.id OFFSET 0) s
			WHERE NOT EXISTS (SELECT FROM segments WHERE ledger = l.id AND until = s.until FOR UPDATE SKIP LOCKED)`,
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
