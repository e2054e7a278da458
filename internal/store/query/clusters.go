package query

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
)

// clusterRetired is true of a row whose cluster someone has retired.
const clusterRetired = `cluster IN (SELECT r.cluster FROM retired_clusters r)`

// Cluster is a cluster that has sent something.
type Cluster struct {
	Name        string     `json:"name"`
	LastArrival model.Time `json:"last_arrival"`
	// Retired is nil while the cluster counts.
	Retired *Retirement `json:"retired"`
}

// Retirement tells who retired a cluster, and why.
type Retirement struct {
	Reason model.OrNull `json:"reason"`
	By     model.OrNull `json:"by"`
	At     model.Time   `json:"at"`
}

// ClusterStates lists up to [MaxPageSize] clusters, the longest silent first and the retired last.
func (r *Reader) ClusterStates(ctx context.Context) ([]Cluster, error) {
	rows, _ := r.pool.Query(ctx, `
		SELECT cluster, (extract(epoch FROM arrived) * 1e6)::bigint * 1000, coalesce(reason, ''), coalesce(author, ''), coalesce(at, 0)
		FROM (SELECT cluster, max(arrived) AS arrived FROM sources GROUP BY 1) AS heard LEFT JOIN retired_clusters USING (cluster)
		ORDER BY at IS NOT NULL, arrived, cluster LIMIT $1`, MaxPageSize)
	clusters, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (c Cluster, err error) {
		var retired Retirement
		if err = row.Scan(&c.Name, &c.LastArrival, &retired.Reason, &retired.By, &retired.At); retired.At != 0 {
			c.Retired = &retired
		}
		return c, err
	})
	if err != nil {
		return nil, fmt.Errorf("list clusters: %w", err)
	}
	return clusters, nil
}
