package worker

import (
	"cmp"
	"context"
	"slices"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
)

// applyQuotas drops the evidence about new keys in the clusters that are full, and returns the
// counts by cluster. Shards that are evaluated at the same time may together go a little over.
func (e *evaluation) applyQuotas(ctx context.Context) (map[string]*store.Quota, error) {
	quotas := map[string]*store.Quota{}
	for id, group := range e.groups {
		var err error
		group.entries = slices.DeleteFunc(group.entries, func(entry *model.Entry) bool {
			if err != nil || e.tx.Loaded(history.ID(group.cluster, entry.Key)) {
				return false
			}
			if quotas[group.cluster] == nil {
				quotas[group.cluster], err = e.tx.ReadQuota(ctx, group.cluster)
			}
			return err == nil && !admit(quotas[group.cluster], entry)
		})
		if err != nil {
			return nil, err
		}
		if len(group.entries) == 0 {
			delete(e.groups, id)
		}
	}
	return quotas, nil
}

func admit(quota *store.Quota, entry *model.Entry) bool {
	if quota.Added >= quota.Room {
		quota.Dropped += int64(len(entry.Observations))
		return false
	}
	quota.Added++
	return true
}

// countRecreated counts the histories that had expired, and that a line with no namespace has
// created again. They did not pass through applyQuotas.
func (e *evaluation) countRecreated(quotas map[string]*store.Quota, changed []*history.History) {
	for _, h := range changed {
		if !e.tx.Loaded(h.ID()) && e.entries[h.ID()] == nil {
			quotas[h.Cluster] = cmp.Or(quotas[h.Cluster], &store.Quota{})
			quotas[h.Cluster].Added++
		}
	}
}
