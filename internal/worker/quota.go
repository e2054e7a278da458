package worker

import (
	"context"
	"slices"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
)

// applyQuota drops the evidence about a group's new keys if its cluster is full. Rounds that run at
// the same time may together go a little over.
func (e *evaluation) applyQuota(ctx context.Context, group *nameGroup) error {
	isNew := func(entry *model.Entry) bool { return !e.tx.Loaded(history.ID(group.cluster, entry.Key)) }
	if !slices.ContainsFunc(group.entries, isNew) {
		return nil
	}
	quota, err := e.tx.Quota(ctx, group.cluster)
	if err != nil {
		return err
	}
	room := quota.Room - quota.Added
	group.entries = slices.DeleteFunc(group.entries, func(entry *model.Entry) bool {
		if !isNew(entry) {
			return false
		}
		if room--; room < 0 {
			quota.Dropped += int64(len(entry.Observations))
		}
		return room < 0
	})
	return nil
}

// countNewKeys adds the histories that evaluating has created to their cluster's count. A line with
// no namespace may create one again that had expired.
func (e *evaluation) countNewKeys(ctx context.Context, evaluated []*history.History) error {
	for _, h := range evaluated {
		if e.tx.Loaded(h.ID()) {
			continue
		}
		quota, err := e.tx.Quota(ctx, h.Cluster)
		if err != nil {
			return err
		}
		quota.Added++
	}
	return nil
}
