package query

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// ClusterUsage is how near a cluster is to its cap on objects.
type ClusterUsage struct {
	Cluster string
	// Objects counts names in namespaces, and Dropped the observations that found no room.
	Objects, Limit, Dropped int64
}

// Full reports whether evidence about new objects is being dropped.
func (u ClusterUsage) Full() bool { return u.Objects >= u.Limit }

// Usage returns up to limit clusters, fullest first.
func (r *Reader) Usage(ctx context.Context, limit int) ([]ClusterUsage, error) {
	return r.usage(ctx, "", limit)
}

func (r *Reader) usage(ctx context.Context, cluster string, limit int) ([]ClusterUsage, error) {
	rows, _ := r.pool.Query(ctx, `
		SELECT cluster, sum(keys)::bigint, $2::bigint, sum(dropped)::bigint FROM quotas WHERE `+inCluster+`
		GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT $3`, cluster, r.maxObjects, limit)
	usage, err := pgx.CollectRows(rows, pgx.RowToStructByPos[ClusterUsage])
	if err != nil {
		return nil, fmt.Errorf("read the clusters' usage: %w", err)
	}
	return usage, nil
}
