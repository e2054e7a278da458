package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
)

// DefaultMaxObjects is how many keys one cluster may have.
const DefaultMaxObjects = 1_000_000

// quota is one cluster's standing in a round.
type quota struct {
	keys, added, dropped int64
}

// applyQuotas drops the evidence about new keys in the clusters that are full, and counts
// it. Rounds that run at once may together go a little over.
func (r *round) applyQuotas(ctx context.Context, maxObjects int64) error {
	quotas := map[string]*quota{}
	for id, family := range r.families {
		var err error
		family.entries = slices.DeleteFunc(family.entries, func(entry *model.Entry) bool {
			if err != nil || r.ledgers[history.ID(family.cluster, entry.Key)] != nil {
				return false
			}
			if quotas[family.cluster] == nil {
				quotas[family.cluster] = &quota{}
				err = r.tx.QueryRow(ctx, `SELECT coalesce(sum(keys), 0) FROM quotas WHERE cluster = $1`, family.cluster).Scan(&quotas[family.cluster].keys)
			}
			return !quotas[family.cluster].admit(entry, maxObjects)
		})
		if err != nil {
			return fmt.Errorf("count a cluster's objects: %w", err)
		}
		if len(family.entries) == 0 {
			delete(r.families, id)
		}
	}
	r.quotas = quotas
	return nil
}

func (q *quota) admit(entry *model.Entry, maxObjects int64) bool {
	if q.keys+q.added >= maxObjects {
		q.dropped += int64(len(entry.Observations))
		return false
	}
	q.added++
	return true
}

func (r *round) queueQuotas(batch *pgx.Batch, judged []*history.History) {
	for _, l := range judged {
		// A line with no namespace can bring back a ledger that had expired.
		if r.ledgers[l.ID()] == nil && r.entries[l.ID()] == nil {
			r.quotas[l.Cluster] = cmp.Or(r.quotas[l.Cluster], &quota{})
			r.quotas[l.Cluster].added++
		}
	}
	for cluster, q := range r.quotas {
		batch.Queue(`
			INSERT INTO quotas (cluster, shard, keys, dropped) VALUES ($1, $2, $3, $4)
			ON CONFLICT (cluster, shard) DO UPDATE SET keys = quotas.keys + excluded.keys, dropped = quotas.dropped + excluded.dropped`,
			cluster, r.shard, q.added, q.dropped)
	}
}

// ClusterUsage is how near a cluster is to its cap on objects.
type ClusterUsage struct {
	Cluster string
	// Objects counts names in namespaces, and Dropped the observations that found no room.
	Objects, Limit, Dropped int64
}

// Full reports whether evidence about new objects is being dropped.
func (u ClusterUsage) Full() bool { return u.Objects >= u.Limit }

// Usage returns up to limit clusters, fullest first.
func (s *Store) Usage(ctx context.Context, limit int) ([]ClusterUsage, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT cluster, sum(keys)::bigint, $2::bigint, sum(dropped)::bigint FROM quotas GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT $1`, limit, s.maxObjects)
	usage, err := pgx.CollectRows(rows, pgx.RowToStructByPos[ClusterUsage])
	if err != nil {
		return nil, fmt.Errorf("read the clusters' usage: %w", err)
	}
	return usage, nil
}
