package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/history"
)

// setAsideBatch keeps evidence that cannot be judged, in the form that the inbox takes.
func (r *round) setAsideBatch(ctx context.Context, cluster string, blob []byte, cause error) error {
	if _, err := r.tx.Exec(ctx, `INSERT INTO set_aside (kind, shard, cluster, at, reason, content) VALUES ('batch', $1, $2, $3, $4, $5)`,
		r.shard, cluster, r.now.UTC(), reasonOf(cause), blob); err != nil {
		return fmt.Errorf("set evidence aside: %w", err)
	}
	r.logger.Error("evidence cannot be judged, and is kept in the table set_aside", zap.String("cluster", cluster), zap.Error(cause))
	return nil
}

// setAsideHistory lets a key start afresh. Its open incidents go with its ledger, since
// nothing could end them.
func (r *round) setAsideHistory(ctx context.Context, damage *history.DamageError) (moved bool, err error) {
	id := int64(damage.History)
	if _, err := r.tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, totalsLock); err != nil {
		return false, fmt.Errorf("set a ledger aside: %w", err)
	}
	var problems []int64
	if err := r.tx.QueryRow(ctx, `
		WITH l AS (DELETE FROM ledgers WHERE id = $1 RETURNING cluster, ledger),
		s AS (DELETE FROM segments WHERE ledger = $1 RETURNING segment),
		o AS (DELETE FROM objects WHERE ledger = $1 RETURNING *),
		i AS (DELETE FROM incidents WHERE object IN (SELECT id FROM o) AND current_severity > 0 RETURNING id, problem, body),
		unlinked AS (DELETE FROM incident_redirects WHERE target IN (SELECT id FROM i)),
		uncounted AS (UPDATE quotas SET keys = keys - 1 WHERE shard = $2 AND cluster IN (SELECT cluster FROM l)),
		kept AS (
			INSERT INTO set_aside (kind, shard, cluster, ledger, at, reason, content)
			SELECT kind, $2, cluster, $1, $3, $4, content FROM l, (
				SELECT 'ledger', ledger FROM l
				UNION ALL SELECT 'segment', segment FROM s
				UNION ALL SELECT 'object', convert_to(to_json(o)::text, 'UTF8') FROM o
				UNION ALL SELECT 'incident', convert_to(body::text, 'UTF8') FROM i
			) AS part (kind, content))
		SELECT EXISTS (SELECT FROM l), ARRAY(SELECT DISTINCT problem FROM i)`,
		id, r.shard, r.now.UTC(), reasonOf(damage)).Scan(&moved, &problems); err != nil {
		return false, fmt.Errorf("set a ledger aside: %w", err)
	}
	batch := &pgx.Batch{}
	queueProblemTotals(batch, problems)
	if err := r.tx.SendBatch(ctx, batch).Close(); err != nil {
		return false, fmt.Errorf("sum up a damaged ledger's problems: %w", err)
	}
	r.logger.Error("a damaged ledger is kept in the table set_aside, and its object starts afresh", zap.Int64("ledger", id), zap.Error(damage))
	return moved, nil
}

func reasonOf(err error) string {
	return strings.ToValidUTF8(strings.ReplaceAll(err.Error(), "\x00", "\uFFFD"), "\uFFFD")
}
