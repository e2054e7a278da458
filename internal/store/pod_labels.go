package store

import (
	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/model"
)

// pickLabels marks the pod labels that are to be stored. A source with no labels at all says
// nothing of them: its shipper may have failed to look the pod up.
func pickLabels(sources []*model.SourceStats, keys []string) {
	for _, stats := range sources {
		if len(keys) > 0 && stats.Source.Labels != "" {
			stats.Picked = &model.PickedLabels{At: stats.LastLine, Labels: stats.Source.Labels.Only(keys)}
		}
	}
}

// queuePodLabels keeps each workload's latest labels, as [model.LaterLabels] does. The sources' rows
// must exist.
func (t SourceTotals) queuePodLabels(batch *pgx.Batch) {
	var keys []SourceKey
	for key, total := range t {
		if total.Picked != nil {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return
	}
	batch.Queue(`
		UPDATE sources s SET pod_labels = nullif(seen.labels, ''), pod_labels_at = seen.at
		FROM unnest($1::bigint[], $2::bigint[], $3::text[]) AS seen (id, at, labels)
		WHERE s.id = seen.id AND (s.pod_labels_at, coalesce(s.pod_labels, '') COLLATE "C") < (seen.at, seen.labels)`,
		column(keys, func(k SourceKey) int64 { return int64(coverage.ID(k.Cluster, k.Workload)) }),
		column(keys, func(k SourceKey) int64 { return int64(t[k].Picked.At) }),
		column(keys, func(k SourceKey) string { return string(t[k].Picked.Labels) }))
}
