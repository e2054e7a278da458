package store

import (
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
)

func queueCounters(batch *pgx.Batch, increases map[history.Counter]model.Counts) {
	if len(increases) == 0 {
		return
	}
	counters := slices.Collect(maps.Keys(increases))
	batch.Queue(`
		INSERT INTO counters (cluster, controller, reconciles, conflicts)
		SELECT * FROM unnest($1::text[], $2::text[], $3::bigint[], $4::bigint[])
		ON CONFLICT (cluster, controller) DO UPDATE SET
			reconciles = counters.reconciles + excluded.reconciles, conflicts = counters.conflicts + excluded.conflicts`,
		column(counters, func(c history.Counter) string { return c.Cluster }),
		column(counters, func(c history.Counter) string { return c.Controller }),
		column(counters, func(c history.Counter) int64 { return increases[c].Reconciles }),
		column(counters, func(c history.Counter) int64 { return increases[c].Conflicts }))
}
