package worker

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/history/wire"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
)

const (
	// postponement is how long a history that cannot be evaluated waits for its next try.
	postponement = time.Hour
	// isolatedKeys is how many keys a round takes one at a time.
	isolatedKeys = 256
)

var errPanic = errors.New("panic")

// catchPanic turns a panic into an error. The evidence that caused it is still in the inbox, so a
// crash would take down every replica in turn.
func catchPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %v\n%s", errPanic, cause, debug.Stack())
	}
}

// causedByData reports whether the same evidence would fail the same way at every try.
func causedByData(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Cardinality violation, data exception, constraint violation, limit exceeded.
		return slices.Contains([]string{"21", "22", "23", "54"}, refusal.Code[:min(2, len(refusal.Code))])
	}
	return errors.Is(err, errPanic) || errors.Is(err, wire.ErrDamaged)
}

// isolateFailures is the slow way to run a round, for when its data makes the usual way fail. It
// evaluates one name at a time, and sets aside only what fails.
func (w *Worker) isolateFailures(ctx context.Context, tx *store.ShardTx, size roundSize) (more bool, err error) {
	size.keys = min(size.keys, isolatedKeys)
	all, err := w.drainReadableRows(ctx, tx, size)
	if err != nil {
		return false, err
	}
	more = all.full(size)
	if err := all.passOn(ctx); err != nil {
		return false, err
	}
	var writer wire.Writer
	for _, group := range all.groups {
		err := w.attempt(ctx, tx, func(tx *store.ShardTx) error {
			e := w.newEvaluation(tx)
			for _, entry := range group.entries {
				e.addKey(group.cluster, entry.Key).Observations = entry.Observations
			}
			if err := e.loadHistories(ctx, nil, math.MaxInt); err != nil {
				return err
			}
			return e.evaluate(ctx)
		})
		if causedByData(err) {
			err = w.setAsideBatch(ctx, tx, group.cluster, writer.Batch(model.Batch{Entries: group.entries}), err)
		}
		if err != nil {
			return false, err
		}
	}
	for key, reading := range all.sources {
		err := w.attempt(ctx, tx, func(tx *store.ShardTx) error {
			return tx.SaveTotals(ctx, &history.Changes{}, store.SourceTotals{key: reading})
		})
		if causedByData(err) {
			w.logger.Error("a source's line counts cannot be stored", zap.String("cluster", key.Cluster), zap.Error(err))
		} else if err != nil {
			return false, err
		}
	}
	due, err := tx.DueHistories(ctx, size.keys/2)
	if err != nil {
		return false, err
	}
	return more || len(due) == size.keys/2, w.evaluateEach(ctx, tx, due)
}

// drainReadableRows takes rows from the inbox, and sets aside those that cannot be decoded.
func (w *Worker) drainReadableRows(ctx context.Context, tx *store.ShardTx, size roundSize) (*evaluation, error) {
	type damagedRow struct {
		cluster string
		blob    []byte
		cause   error
	}
	var damaged []damagedRow
	all := w.newEvaluation(tx)
	if err := tx.DrainInbox(ctx, func(cluster string, blob []byte) (more bool, err error) {
		if cause := checkBatch(blob); cause != nil {
			damaged = append(damaged, damagedRow{cluster, slices.Clone(blob), cause})
		} else {
			err = all.addBatch(cluster, blob)
		}
		return !all.full(size), err
	}); err != nil {
		return nil, err
	}
	for _, row := range damaged {
		if err := w.setAsideBatch(ctx, tx, row.cluster, row.blob, row.cause); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// checkBatch is a trial decoding, needed because a damaged row may yield wrong observations
// before it fails.
func checkBatch(blob []byte) (err error) {
	defer catchPanic(&err)
	_, err = store.DecodeBatch(new(wire.Reader), blob, func(key model.Key) *model.Entry { return &model.Entry{Key: key} })
	return err
}

// evaluateEach evaluates due keys one at a time, and postpones those that fail.
func (w *Worker) evaluateEach(ctx context.Context, tx *store.ShardTx, due []model.ID) error {
	for _, id := range due {
		err := w.attempt(ctx, tx, func(tx *store.ShardTx) error {
			e := w.newEvaluation(tx)
			if err := e.loadHistories(ctx, []model.ID{id}, math.MaxInt); err != nil {
				return err
			}
			return e.evaluate(ctx)
		})
		if causedByData(err) {
			w.logger.Error("an object cannot be evaluated; it will be tried again in an hour", zap.Int64("ledger", int64(id)), zap.Error(err))
			err = tx.Postpone(ctx, id, tx.Now().Add(postponement))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// attempt runs work under a savepoint. If work meets a damaged history, attempt sets that history
// aside and runs work again.
func (w *Worker) attempt(ctx context.Context, tx *store.ShardTx, work func(*store.ShardTx) error) error {
	for {
		err := tx.Savepoint(ctx, func(tx *store.ShardTx) (err error) {
			defer catchPanic(&err)
			return work(tx)
		})
		damage, found := errors.AsType[*history.DamageError](err)
		if !found {
			return err
		}
		moved, failure := tx.SetAsideHistory(ctx, damage)
		if errors.Is(failure, store.ErrLocked) {
			continue // Its name is left alone from now on.
		} else if failure != nil {
			return failure
		}
		if !moved {
			return err
		}
		w.logger.Error("a damaged history is kept in the table set_aside, and its object starts afresh",
			zap.Int64("ledger", int64(damage.History)), zap.Error(damage))
	}
}

func (w *Worker) setAsideBatch(ctx context.Context, tx *store.ShardTx, cluster string, blob []byte, cause error) error {
	if err := tx.SetAsideBatch(ctx, cluster, blob, cause); err != nil {
		return err
	}
	w.logger.Error("evidence cannot be evaluated, and is kept in the table set_aside", zap.String("cluster", cluster), zap.Error(cause))
	return nil
}
