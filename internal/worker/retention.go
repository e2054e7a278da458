package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/store"
)

// Retention is how long evidence is kept after it arrived. Open incidents stay regardless.
type Retention struct {
	// Detail applies to single observations. A line that is sent again is recognised for this long.
	Detail time.Duration
	// History applies to objects' totals, incidents, problems and sources.
	History time.Duration
}

// DefaultRetention returns a day of detail and 30 days of history.
func DefaultRetention() Retention {
	return Retention{Detail: 24 * time.Hour, History: 30 * 24 * time.Hour}
}

const (
	retentionInterval = time.Minute
	// deleteLimit is how many rows of a table one transaction takes, so that it holds its locks briefly.
	deleteLimit = 500
)

// RunRetention applies the retention until ctx ends. Any number of replicas may run it.
func (w *Worker) RunRetention(ctx context.Context) {
	for ctx.Err() == nil {
		if err := w.ApplyRetention(ctx); err != nil && ctx.Err() == nil {
			w.logger.Warn("cannot apply the retention now", zap.Error(err))
		}
		sleep(ctx, retentionInterval, nil)
	}
}

// ApplyRetention removes all that is past its retention. A shard that fails holds up nothing else.
func (w *Worker) ApplyRetention(ctx context.Context) error {
	var first error
	for shard := range int16(store.ShardCount) {
		first = cmp.Or(first, w.expireShard(ctx, shard))
	}
	for more := true; more; {
		ctx, cancel := context.WithTimeout(ctx, txTimeout)
		var err error
		more, err = w.store.DeleteExpired(ctx, w.retention.History, deleteLimit)
		if cancel(); err != nil {
			return cmp.Or(first, fmt.Errorf("delete old incidents: %w", err))
		}
	}
	return first
}

func (w *Worker) expireShard(ctx context.Context, shard int16) error {
	for more := true; more; {
		more = false
		if err := w.inShards(ctx, store.Claim{Shards: []int16{shard}, Wait: true}, func(ctx context.Context, tx *store.ShardTx) error {
			return w.attempt(ctx, tx, func(tx *store.ShardTx) (err error) {
				more, err = w.expireSome(ctx, tx)
				return err
			})
		}); err != nil {
			return fmt.Errorf("apply the retention to shard %d: %w", shard, err)
		}
	}
	return nil
}

// expireSome deletes old segments, compacts idle histories and deletes expired ones, up to
// deleteLimit of each. It reports whether there may be more.
func (w *Worker) expireSome(ctx context.Context, tx *store.ShardTx) (more bool, err error) {
	detailCutoff, historyCutoff := tx.Now().Add(-w.retention.Detail).UTC(), tx.Now().Add(-w.retention.History).UTC()
	segments, err := tx.DeleteSegments(ctx, detailCutoff, deleteLimit)
	if err != nil {
		return false, err
	}
	idle, err := tx.IdleHistories(ctx, detailCutoff, deleteLimit)
	for _, h := range idle {
		err = errors.Join(err, h.Compact(w.config, tx.Now()))
	}
	if err != nil {
		return false, fmt.Errorf("compact histories: %w", err)
	}
	if err := tx.SaveCompacted(ctx, idle); err != nil {
		return false, err
	}
	expired, err := tx.DeleteHistories(ctx, historyCutoff, deleteLimit)
	return max(segments, int64(len(idle)), expired) >= deleteLimit, err
}
