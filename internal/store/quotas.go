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

// Quota returns a cluster's quota, counting its keys in all shards. [ShardTx.SaveKeys] saves what
// the caller adds to it.
func (t *ShardTx) Quota(ctx context.Context, cluster string) (*Quota, error) {
	if quota := t.quotas[cluster]; quota != nil {
		return quota, nil
	}
	var keys int64
	if err := t.tx.QueryRow(ctx, `SELECT coalesce(sum(keys), 0) FROM quotas WHERE cluster = $1`, cluster).Scan(&keys); err != nil {
		return nil, fmt.Errorf("count a cluster's objects: %w", err)
	}
	t.quotas[cluster] = &Quota{Room: t.maxObjects - keys}
	return t.quotas[cluster], nil
}

// quotaShard picks the rows to count keys in. Only their sum matters, so any will do that no
// transaction on other shards takes.
func (t *ShardTx) quotaShard() int16 {
	if t.claim.SlowName != 0 {
		return ShardCount
	}
	return t.claim.Shards[0]
}

// addToQuotas completes an INSERT into quotas.
const addToQuotas = ` ON CONFLICT (cluster, shard) DO UPDATE SET keys = quotas.keys + excluded.keys, dropped = quotas.dropped + excluded.dropped`

func (t *ShardTx) queueQuotas(batch *pgx.Batch) {
	for cluster, q := range t.quotas {
		batch.Queue(`INSERT INTO quotas (cluster, shard, keys, dropped) VALUES ($1, $2, $3, $4)`+addToQuotas,
			cluster, t.quotaShard(), q.Added, q.Dropped)
	}
}
