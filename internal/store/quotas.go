package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// DefaultMaxObjects is how many keys one cluster may have.
const DefaultMaxObjects = 1_000_000

// Quota tracks one cluster's keys against its limit during a transaction.
type Quota struct {
	// Room is how many more keys the cluster could take when the quota was read.
	Room int64
	// Added counts the new keys since then, and Dropped the observations that found no room.
	Added, Dropped int64
}

// ReadQuota returns a cluster's quota, counting its keys in all shards.
func (t *ShardTx) ReadQuota(ctx context.Context, cluster string) (*Quota, error) {
	var keys int64
	if err := t.tx.QueryRow(ctx, `SELECT coalesce(sum(keys), 0) FROM quotas WHERE cluster = $1`, cluster).Scan(&keys); err != nil {
		return nil, fmt.Errorf("count a cluster's objects: %w", err)
	}
	return &Quota{Room: t.maxObjects - keys}, nil
}

func (t *ShardTx) queueQuotas(batch *pgx.Batch, quotas map[string]*Quota) {
	for cluster, q := range quotas {
		batch.Queue(`
			INSERT INTO quotas (cluster, shard, keys, dropped) VALUES ($1, $2, $3, $4)
			ON CONFLICT (cluster, shard) DO UPDATE SET keys = quotas.keys + excluded.keys, dropped = quotas.dropped + excluded.dropped`,
			cluster, t.claim.Shard, q.Added, q.Dropped)
	}
}
