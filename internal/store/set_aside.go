package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/history"
)

// SetAsideBatch keeps evidence that cannot be evaluated. It stays in the format of the inbox, so
// that it can be queued again. The transaction must not hold several shards.
func (t *ShardTx) SetAsideBatch(ctx context.Context, cluster string, blob []byte, cause error) error {
	if _, err := t.tx.Exec(ctx, `INSERT INTO set_aside (kind, shard, cluster, at, reason, content) VALUES ('batch', $1, $2, $3, $4, $5)`,
		t.claim.onlyShard(), cluster, t.now.UTC(), reasonOf(cause), blob); err != nil {
		return fmt.Errorf("set evidence aside: %w", err)
	}
	return nil
}

// SetAsideHistory moves a damaged history to the table set_aside, so that its key starts again from
// nothing. Its objects and open incidents move too, since nothing could end those incidents. It
// reports whether the history existed, and returns [ErrLocked] if it finds that its name must be left alone.
func (t *ShardTx) SetAsideHistory(ctx context.Context, damage *history.DamageError) (moved bool, err error) {
	if err := t.lockHistories(ctx, damage.History); err != nil {
		return false, err
	}
	id := int64(damage.History)
	if _, err := t.tx.Exec(ctx, `SELECT `+lockTotals, totalsLock); err != nil {
		return false, fmt.Errorf("set a history aside: %w", err)
	}
	var deleted []deletedIncident
	if err := t.tx.QueryRow(ctx, `
		WITH l AS (DELETE FROM ledgers WHERE id = $1 RETURNING cluster, shard, ledger),
		s AS (DELETE FROM segments WHERE ledger = $1 RETURNING segment),
		o AS (DELETE FROM objects WHERE ledger = $1 RETURNING *),
		i AS (DELETE FROM incidents WHERE (ledger = $1 OR object IN (SELECT id FROM o)) AND current_severity > 0 RETURNING id, problem, object, count, body),
		unlinked AS (DELETE FROM incident_redirects WHERE target IN (SELECT id FROM i)),
		uncounted AS (INSERT INTO quotas (cluster, shard, keys, dropped) SELECT cluster, $2, -1, 0 FROM l`+addToQuotas+`),
		kept AS (
			INSERT INTO set_aside (kind, shard, cluster, ledger, at, reason, content)
			SELECT kind, shard, cluster, $1, $3, $4, content FROM l, (
				SELECT 'ledger', ledger FROM l
				UNION ALL SELECT 'segment', segment FROM s
				UNION ALL SELECT 'object', convert_to(to_json(o)::text, 'UTF8') FROM o
				UNION ALL SELECT 'incident', convert_to(body::text, 'UTF8') FROM i
			) AS part (kind, content))
		SELECT EXISTS (SELECT FROM l), ARRAY(SELECT (problem, object, count) FROM i)`,
		id, t.quotaShard(), t.now.UTC(), reasonOf(damage)).Scan(&moved, &deleted); err != nil {
		return false, fmt.Errorf("set a history aside: %w", err)
	}
	batch := &pgx.Batch{}
	queueDeleted(batch, deleted, t.now)
	if err := t.tx.SendBatch(ctx, batch).Close(); err != nil {
		return false, fmt.Errorf("sum up a damaged history's problems: %w", err)
	}
	return moved, nil
}

// reasonOf returns an error's text in a form that a text column accepts.
func reasonOf(err error) string {
	return strings.ToValidUTF8(strings.ReplaceAll(err.Error(), "\x00", "\uFFFD"), "\uFFFD")
}
