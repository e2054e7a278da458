package worker

import (
	"context"
	"errors"
	"fmt"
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

// postponement is how long a history that cannot be evaluated waits for its next try.
const postponement = time.Hour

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

// isolateFailures is the slow way to evaluate a shard, for when its data makes the usual way
// fail. It evaluates one name at a time, and sets aside only what fails.
func (w *Worker) isolateFailures(ctx context.Context, tx *store.ShardTx) error {
	all, err := w.drainReadableRows(ctx, tx)
	if err != nil {
		return err
	}
	var writer wire.Writer
	for _, group := range all.groups {
		// Evaluating changes the observations, so each try decodes its own copy.
		blob := writer.Batch(model.Batch{Entries: group.entries})
		err := w.attempt(ctx, tx, func(tx *store.ShardTx) error {
			e := w.newEvaluation(tx)
			if err := e.addBatch(group.cluster, blob); err != nil {
				return err
			}
			if err := e.loadHistories(ctx); err != nil {
				return err
			}
			return e.evaluate(ctx)
		})
		if causedByData(err) {
			err = w.setAsideBatch(ctx, tx, group.cluster, blob, err)
		}
		if err != nil {
			return err
		}
	}
	for key, reading := range all.sources {
		err := w.attempt(ctx, tx, func(tx *store.ShardTx) error {
			return tx.SaveTotals(ctx, &history.Changes{}, store.SourceTotals{key: reading})
		})
		if causedByData(err) {
			w.logger.Error("a source's line counts cannot be stored", zap.String("cluster", key.Cluster), zap.Error(err))
		} else if err != nil {
			return err
		}
	}
	return w.evaluateEachDue(ctx, tx)
}

// drainReadableRows takes rows from the inbox, and sets aside those that cannot be decoded.
func (w *Worker) drainReadableRows(ctx context.Context, tx *store.ShardTx) (*evaluation, error) {
	type inboxRow struct {
		cluster string
		blob    []byte
	}
	var rows []inboxRow
	if err := tx.DrainInbox(ctx, func(cluster string, blob []byte) error {
		rows = append(rows, inboxRow{cluster, slices.Clone(blob)})
		return nil
	}); err != nil {
		return nil, err
	}
	all := w.newEvaluation(tx)
	for _, row := range rows {
		err := checkBatch(row.blob)
		if err == nil {
			err = all.addBatch(row.cluster, row.blob)
		} else {
			err = w.setAsideBatch(ctx, tx, row.cluster, row.blob, err)
		}
		if err != nil {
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

// evaluateEachDue evaluates the due keys one at a time, and postpones those that fail.
func (w *Worker) evaluateEachDue(ctx context.Context, tx *store.ShardTx) error {
	due, err := tx.DueHistoryIDs(ctx)
	if err != nil {
		return err
	}
	for _, id := range due {
		err := w.attempt(ctx, tx, func(tx *store.ShardTx) error {
			h, err := tx.History(ctx, id)
			if h == nil || err != nil {
				return err
			}
			e := w.newEvaluation(tx)
			e.addKey(h.Cluster, h.Key)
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
		if failure != nil {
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
