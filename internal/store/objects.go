package store

import (
	"math/bits"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
)

func queueObjects(batch *pgx.Batch, changes *history.Changes) {
	if len(changes.GoneObjects) > 0 {
		batch.Queue(`DELETE FROM objects WHERE id = ANY ($1)`, int64s(changes.GoneObjects))
	}
	counted, described := partition(changes.Objects, func(o *history.Object) bool { return o.OnlyCounts })
	queueObjectCounts(batch, counted)
	queueWholeObjects(batch, described)
}

// queueObjectCounts is for the usual change, and costs Postgres half as much as an upsert.
func queueObjectCounts(batch *pgx.Batch, objects []*history.Object) {
	if len(objects) == 0 {
		return
	}
	type row = *history.Object
	batch.Queue(`
		UPDATE objects o SET reconciles = n.reconciles, conflicts = n.conflicts, failures = n.failures, writes = n.writes,
			heat = n.heat, last_seen = n.last_seen
		FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[], $6::smallint[], $7::bigint[])
			AS n (id, reconciles, conflicts, failures, writes, heat, last_seen)
		WHERE o.id = n.id`,
		column(objects, func(o row) int64 { return int64(o.ID) }),
		column(objects, func(o row) int64 { return o.Reconciles }),
		column(objects, func(o row) int64 { return o.Conflicts }),
		column(objects, func(o row) int64 { return o.Failures }),
		column(objects, func(o row) int64 { return o.Writes }),
		column(objects, heat),
		column(objects, func(o row) int64 { return int64(o.LastSeen) }))
}

// heat is the logarithm of an object's total, or zero below 32. It must seldom change, because the row
// then gets a new entry in every index.
func heat(o *history.Object) int16 { return int16(bits.Len64(uint64(o.Reconciles+o.Conflicts) &^ 31)) }

func queueWholeObjects(batch *pgx.Batch, objects []*history.Object) {
	if len(objects) == 0 {
		return
	}
	type row = *history.Object
	batch.Queue(`
		INSERT INTO objects (id, ledger, cluster, api_group, kind, resource, namespace, name, operator, controller,
			reconciles, conflicts, failures, heat, first_seen, last_seen, writes, trace, rewritten, last_failure, failed_at, failure_lapses)
		SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[],
			$9::text[], $10::text[], $11::bigint[], $12::bigint[], $13::bigint[], $14::smallint[], $15::bigint[], $16::bigint[],
			$17::bigint[], $18::json[], $19::boolean[], $20::json[], $21::bigint[], $22::timestamptz[])
		ON CONFLICT (id) DO UPDATE SET
			api_group = excluded.api_group, kind = excluded.kind, resource = excluded.resource,
			operator = excluded.operator, controller = excluded.controller,
			reconciles = excluded.reconciles, conflicts = excluded.conflicts, failures = excluded.failures,
			heat = excluded.heat, first_seen = excluded.first_seen, last_seen = excluded.last_seen,
			writes = excluded.writes, trace = excluded.trace, rewritten = excluded.rewritten,
			last_failure = excluded.last_failure, failed_at = excluded.failed_at, failure_lapses = excluded.failure_lapses`,
		column(objects, func(o row) int64 { return int64(o.ID) }),
		column(objects, func(o row) int64 { return int64(o.History) }),
		column(objects, func(o row) string { return o.Cluster }),
		column(objects, func(o row) pgtype.Text { return partOrNull(o.Group) }),
		column(objects, func(o row) pgtype.Text { return textOrNull(o.Kind) }),
		column(objects, func(o row) pgtype.Text { return textOrNull(o.Resource) }),
		column(objects, func(o row) pgtype.Text { return partOrNull(o.Namespace) }),
		column(objects, func(o row) string { return o.Name }),
		column(objects, func(o row) pgtype.Text { return textOrNull(o.Operator) }),
		column(objects, func(o row) pgtype.Text { return textOrNull(o.Controller) }),
		column(objects, func(o row) int64 { return o.Reconciles }),
		column(objects, func(o row) int64 { return o.Conflicts }),
		column(objects, func(o row) int64 { return o.Failures }),
		column(objects, heat),
		column(objects, func(o row) int64 { return int64(o.FirstSeen) }),
		column(objects, func(o row) int64 { return int64(o.LastSeen) }),
		column(objects, func(o row) int64 { return o.Writes }),
		column(objects, func(o row) *model.ClusterFacts { return o.ClusterFacts }),
		column(objects, func(o row) bool { return o.ClusterFacts.Busy() }),
		column(objects, func(o row) *model.LastFailure { return o.LastFailure }),
		column(objects, failedAt), column(objects, failureLapses))
}

func failedAt(o *history.Object) pgtype.Int8 {
	if o.LastFailure == nil {
		return pgtype.Int8{}
	}
	return pgtype.Int8{Int64: int64(o.LastFailure.At), Valid: true}
}

// failureLapses counts from the arrival, so that a failure in a late or old log counts too.
func failureLapses(o *history.Object) pgtype.Timestamptz {
	if o.LastFailure == nil {
		return pgtype.Timestamptz{}
	}
	return pgtype.Timestamptz{Time: o.Arrived.Add(o.LastFailure.Until.Sub(o.LastFailure.At)).UTC(), Valid: true}
}
