package store

import (
	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/model"
)

// queueHeartbeats keeps each scan's latest heartbeat, as [model.LaterHeartbeat] does. The sources'
// rows must exist.
func (t SourceTotals) queueHeartbeats(batch *pgx.Batch) {
	for key, total := range t {
		if beat := total.Heartbeat; beat != nil {
			batch.Queue(`
				UPDATE sources SET heartbeat = $2, heartbeat_at = $3
				WHERE id = $1 AND (heartbeat_at, ARRAY(SELECT jsonb_array_elements_text(nullif(heartbeat -> 'unseen', 'null'))) COLLATE "C")
					<= ($3, coalesce($4::text[], '{}'))`,
				int64(coverage.ID(key.Cluster, key.Workload)), beat, int64(beat.At), beat.Unseen)
		}
	}
}

// showsLogsArriving reports whether some records hold a log line, or word that logs are being read.
func showsLogsArriving(read model.Reading) bool {
	return coverage.KindOf(read) == coverage.Log || read.Heartbeat != nil && read.Heartbeat.ReadsLogs
}
