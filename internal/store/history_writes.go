package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
)

// historyBuffer is how many bytes of histories are buffered before they are written.
const historyBuffer = 1 << 20

// historyRow is a history as it will be written.
type historyRow struct {
	id, name      model.ID
	cluster       string
	due           pgtype.Timestamptz
	arrived       time.Time
	outdatedAfter pgtype.Int8
	blob          []byte
}

func (t *ShardTx) rowOf(h *history.History) historyRow {
	until, outdated := h.OutdatedAfter()
	return historyRow{
		id: h.ID(), name: h.NameID(), cluster: h.Cluster,
		// Round up to the microseconds that Postgres keeps. Otherwise the key would be
		// evaluated just before its deadline, and then again.
		due:           pgtype.Timestamptz{Time: h.Due.UTC().Add(time.Microsecond - 1).Truncate(time.Microsecond), Valid: h.Due != 0},
		arrived:       h.Arrived.UTC().Truncate(t.claim.ArrivalStep).Add(t.claim.ArrivalStep),
		outdatedAfter: pgtype.Int8{Int64: int64(until), Valid: outdated},
		blob:          h.Encode(&t.writer),
	}
}

// pendingHistories are the rows that are not yet written.
type pendingHistories struct {
	stored, fresh []historyRow
	bytes         int
}

// PutName takes the histories of one name once it is evaluated. It counts the memory of the name's
// changed incidents, which the caller keeps for [ShardTx.SaveTotals].
func (t *ShardTx) PutName(ctx context.Context, histories []*history.History, incidents []history.Incident) error {
	t.memory.decoded = 0
	for i := range incidents {
		t.memory.kept += len(incidents[i].Body) + len(incidents[i].Lines)
	}
	if err := t.memory.check(); err != nil {
		return err
	}
	p := &t.pending
	for _, h := range histories {
		row := t.rowOf(h)
		if p.bytes += len(row.blob); t.Loaded(row.id) {
			p.stored = append(p.stored, row)
		} else {
			p.fresh = append(p.fresh, row)
		}
	}
	if p.bytes < historyBuffer {
		return nil
	}
	batch := &pgx.Batch{}
	p.queue(batch)
	if err := t.tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("save histories: %w", err)
	}
	return nil
}

// queue uses no upsert, which would lock each row before it updates it, and cost half as much again.
func (p *pendingHistories) queue(batch *pgx.Batch) {
	queueHistoryUpdates(batch, p.stored, false)
	if len(p.fresh) > 0 {
		batch.Queue(`
			INSERT INTO ledgers (id, due, arrived, outdated_after, ledger, family, cluster, shard, compact)
			SELECT id, due, arrived, outdated_after, substr($7::bytea, start, size), family, cluster, shard, false
			FROM unnest($1::bigint[], $2::timestamptz[], $3::timestamptz[], $4::bigint[], $5::int[], $6::int[],
				$8::bigint[], $9::text[], $10::smallint[]) AS n (id, due, arrived, outdated_after, start, size, family, cluster, shard)`,
			append(changingColumns(p.fresh),
				column(p.fresh, func(r historyRow) int64 { return int64(r.name) }),
				column(p.fresh, func(r historyRow) string { return r.cluster }),
				column(p.fresh, func(r historyRow) int16 { return shardOf(r.name) }))...)
	}
	*p = pendingHistories{stored: p.stored[:0], fresh: p.fresh[:0]}
}

// queueHistoryUpdates saves histories that are stored already. Compacted ones keep their deadlines.
func queueHistoryUpdates(batch *pgx.Batch, rows []historyRow, compact bool) {
	if len(rows) == 0 {
		return
	}
	batch.Queue(`
		UPDATE ledgers l SET due = CASE WHEN $8 THEN l.due ELSE n.due END, arrived = n.arrived,
			outdated_after = n.outdated_after, ledger = substr($7::bytea, n.start, n.size), compact = $8
		FROM unnest($1::bigint[], $2::timestamptz[], $3::timestamptz[], $4::bigint[], $5::int[], $6::int[])
			AS n (id, due, arrived, outdated_after, start, size)
		WHERE l.id = n.id`, append(changingColumns(rows), compact)...)
}

// changingColumns returns id, due, arrived, outdated_after, and the blobs as [joinBlobs] gives them.
func changingColumns(rows []historyRow) []any {
	starts, sizes, blobs := joinBlobs(column(rows, func(r historyRow) []byte { return r.blob }))
	return []any{
		column(rows, func(r historyRow) int64 { return int64(r.id) }),
		column(rows, func(r historyRow) pgtype.Timestamptz { return r.due }),
		column(rows, func(r historyRow) time.Time { return r.arrived }),
		column(rows, func(r historyRow) pgtype.Int8 { return r.outdatedAfter }),
		starts, sizes, blobs,
	}
}
