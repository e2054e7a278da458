package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
)

// A name is locked when a round needs one of its histories, and another transaction has locked that
// history's row, or one of its segments, objects or incidents. An empty row in the inbox then names
// the history, and the name's evidence waits beside it. Each holder of the shard tries that history
// again, so all such names go on in ordinary rounds once their locks end.

// FoundLocks reports whether the transaction has had to leave a locked name alone.
func (t *ShardTx) FoundLocks() bool { return t.foundLocks }

// lockHistories takes the rows of some histories, and marks the names of those that it cannot get.
// It returns [ErrLocked] if it marks one. That is too costly for every round, so it does nothing
// unless locks are expected.
func (t *ShardTx) lockHistories(ctx context.Context, ids ...model.ID) error {
	if !t.claim.ExpectLocks {
		return nil
	}
	locked, err := t.tryHistories(ctx, ids)
	if err != nil || len(locked) == 0 {
		return err
	}
	if _, err := t.tx.Exec(ctx, `
		INSERT INTO inbox (shard, family, cluster, locked_ledger, arrived, batch)
		SELECT shard, family, cluster, id, $2, $3 FROM ledgers WHERE id = ANY ($1)`,
		column(locked, func(l lockedName) int64 { return l.History }), t.now.UTC(), t.writer.Batch(model.Batch{})); err != nil {
		return fmt.Errorf("mark the locked names: %w", err)
	}
	return ErrLocked
}

type lockedName struct{ Name, History int64 }

// tryHistories takes the rows of some histories without waiting. From then on, the transaction leaves
// alone the names of those that it cannot get.
func (t *ShardTx) tryHistories(ctx context.Context, ids []model.ID) ([]lockedName, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	// The locks are kept, or the other transaction could take a row between here and its update.
	// OFFSET 0 keeps out joins that read whole tables, since ledgers has no statistics.
	rows, _ := t.tx.Query(ctx, `
		SELECT family, min(id) FROM ledgers l WHERE id = ANY ($1) AND family <> ALL ($2) AND CASE
			WHEN NOT EXISTS (SELECT FROM ledgers WHERE id = l.id FOR UPDATE SKIP LOCKED) THEN true
			WHEN EXISTS (SELECT FROM objects o WHERE ledger = l.id AND (
				NOT EXISTS (SELECT FROM objects WHERE id = o.id FOR UPDATE SKIP LOCKED)
				OR EXISTS (SELECT FROM incidents i WHERE object = o.id AND `+incidentLocked+` OFFSET 0)) OFFSET 0) THEN true
			WHEN EXISTS (SELECT FROM incidents i WHERE ledger = l.id AND type = 'operator-fault' AND `+incidentLocked+` OFFSET 0) THEN true
			ELSE EXISTS (SELECT FROM segments s WHERE ledger = l.id
				AND NOT EXISTS (SELECT FROM segments WHERE ledger = s.ledger AND until = s.until FOR UPDATE SKIP LOCKED) OFFSET 0)
		END GROUP BY 1`, int64s(ids), t.leftAlone)
	locked, err := pgx.CollectRows(rows, pgx.RowToStructByPos[lockedName])
	if err != nil {
		return nil, fmt.Errorf("look for locked rows: %w", err)
	}
	for _, l := range locked {
		t.leftAlone, t.foundLocks = append(t.leftAlone, l.Name), true
	}
	slices.Sort(t.leftAlone)
	return locked, nil
}

const incidentLocked = `NOT EXISTS (SELECT FROM incidents WHERE id = i.id FOR UPDATE SKIP LOCKED)`
