package store

import (
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
)

type sourceKey struct {
	cluster string
	model.Workload
}

// sourceTotals is what a round's batches tell about each workload.
type sourceTotals map[sourceKey]model.SourceStats

func (t sourceTotals) add(cluster string, sources []*model.SourceStats) {
	for _, stats := range sources {
		key := sourceKey{cluster, stats.Source.Workload()}
		total := t[key]
		total.Lines, total.Used, total.LastLine = total.Lines+stats.Lines, total.Used+stats.Used, max(total.LastLine, stats.LastLine)
		t[key] = total
	}
}

func (t sourceTotals) queue(batch *pgx.Batch, now model.Time) {
	if len(t) == 0 {
		return
	}
	keys := slices.Collect(maps.Keys(t))
	batch.Queue(`
		INSERT INTO sources (cluster, namespace, name, lines, used, last_line, arrived)
		SELECT *, $7::timestamptz FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[], $5::bigint[], $6::bigint[])
		ON CONFLICT (cluster, namespace, name) DO UPDATE SET
			lines = sources.lines + excluded.lines, used = sources.used + excluded.used,
			last_line = greatest(sources.last_line, excluded.last_line), arrived = excluded.arrived`,
		column(keys, func(k sourceKey) string { return k.cluster }),
		column(keys, func(k sourceKey) string { return k.Namespace }),
		column(keys, func(k sourceKey) string { return k.Name }),
		column(keys, func(k sourceKey) int64 { return t[k].Lines }),
		column(keys, func(k sourceKey) int64 { return t[k].Used }),
		column(keys, func(k sourceKey) int64 { return int64(t[k].LastLine) }),
		now.UTC())
}
