package worker

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
)

// evaluateUnlocked is evaluateAll for a round that has met a lock. The names with locked rows become slow.
func (w *Worker) evaluateUnlocked(ctx context.Context, tx *store.ShardTx, size roundSize) (more bool, err error) {
	e := w.newEvaluation(tx)
	if more, err = e.takeWork(ctx, size); err != nil {
		return false, err
	}
	locked, err := tx.LockedNames(ctx, slices.Collect(maps.Keys(e.groups)))
	if err != nil {
		return false, err
	}
	for _, name := range locked {
		if err := tx.Requeue(ctx, e.groups[name].cluster, e.groups[name].entries); err != nil {
			return false, err
		}
		delete(e.groups, name)
	}
	return more, e.evaluate(ctx)
}

// evaluateIfUnlocked is evaluateAll for a slow name. Locked rows may be why it is slow, and waiting
// for an incident's would hold up every other round at each try.
func (w *Worker) evaluateIfUnlocked(name model.ID) roundWork {
	return func(ctx context.Context, tx *store.ShardTx, size roundSize) (more bool, err error) {
		if locked, err := tx.LockedNames(ctx, []model.ID{name}); err != nil || len(locked) > 0 {
			return false, cmp.Or(err, store.ErrLocked)
		}
		return w.evaluateAll(ctx, tx, size)
	}
}
