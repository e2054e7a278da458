package store

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/history/wire"
	"github.com/loopwatch/loopwatch/internal/model"
)

// postponement is how long a ledger that cannot be judged waits for its next try.
const postponement = time.Hour

var errPanic = errors.New("panic")

// catchPanic turns a panic into an error. The evidence stays stored, so a crash would
// take down every replica in turn.
func catchPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %v\n%s", errPanic, cause, debug.Stack())
	}
}

// liesInData reports whether the same evidence would fail the same way at every try.
func liesInData(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Cardinality violation, data exception, constraint violation, limit exceeded.
		return slices.Contains([]string{"21", "22", "23", "54"}, refusal.Code[:min(2, len(refusal.Code))])
	}
	return errors.Is(err, errPanic) || errors.Is(err, wire.ErrDamaged)
}

// salvage is a round for a shard whose usual round fails on its data. It judges one name
// at a time, and sets aside only what fails.
func (r *round) salvage(ctx context.Context, s *Store) error {
	if err := r.drainSoundRows(ctx); err != nil {
		return err
	}
	for _, family := range r.families {
		// Judging changes its observations, so each try reads them from a blob.
		blob := r.writer.Batch(model.Batch{Entries: family.entries})
		err := r.attempt(ctx, func(part *round) error {
			if err := part.readBatch(family.cluster, blob); err != nil {
				return err
			}
			if err := part.loadHistories(ctx); err != nil {
				return err
			}
			return part.judge(ctx, s)
		})
		if liesInData(err) {
			err = r.setAsideBatch(ctx, family.cluster, blob, err)
		}
		if err != nil {
			return err
		}
	}
	for key, reading := range r.sources {
		err := r.attempt(ctx, func(part *round) error {
			part.sources = sourceTotals{key: reading}
			return part.saveTotals(ctx, &history.Changes{})
		})
		if liesInData(err) {
			r.logger.Error("a source's line counts cannot be stored", zap.String("cluster", key.cluster), zap.Error(err))
		} else if err != nil {
			return err
		}
	}
	return r.salvageDue(ctx, s)
}

func (r *round) drainSoundRows(ctx context.Context) error {
	type inboxRow struct {
		cluster string
		blob    []byte
	}
	var rows []inboxRow
	if err := r.drainInbox(ctx, func(cluster string, blob []byte) error {
		rows = append(rows, inboxRow{cluster, slices.Clone(blob)})
		return nil
	}); err != nil {
		return err
	}
	for _, row := range rows {
		// A trial first, since a damaged row may yield some nonsense before it fails.
		err := func() (err error) {
			defer catchPanic(&err)
			return r.part(r.tx).readBatch(row.cluster, row.blob)
		}()
		if err == nil {
			err = r.readBatch(row.cluster, row.blob)
		} else {
			err = r.setAsideBatch(ctx, row.cluster, row.blob, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *round) salvageDue(ctx context.Context, s *Store) error {
	rows, _ := r.tx.Query(ctx, `SELECT id FROM ledgers WHERE shard = $1 AND due <= $2 ORDER BY due LIMIT $3`, r.shard, r.now.UTC(), roundDue)
	due, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return fmt.Errorf("list the ledgers that are due: %w", err)
	}
	for _, id := range due {
		err := r.attempt(ctx, func(part *round) error {
			l, err := part.History(ctx, model.ID(id))
			if l == nil || err != nil {
				return err
			}
			part.entry(l.Cluster, l.Key)
			return part.judge(ctx, s)
		})
		if liesInData(err) {
			r.logger.Error("an object cannot be judged; it will be tried again in an hour", zap.Int64("ledger", id), zap.Error(err))
			_, err = r.tx.Exec(ctx, `UPDATE ledgers SET due = $2 WHERE id = $1`, id, r.now.Add(postponement).UTC())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// attempt does some work under a savepoint. If that meets a damaged ledger, the ledger is
// set aside and the work is tried again.
func (r *round) attempt(ctx context.Context, work func(part *round) error) error {
	for {
		err := pgx.BeginFunc(ctx, r.tx, func(tx pgx.Tx) (err error) {
			defer catchPanic(&err)
			return work(r.part(tx))
		})
		damage, found := errors.AsType[*history.DamageError](err)
		if !found {
			return err
		}
		if moved, failure := r.setAsideHistory(ctx, damage); failure != nil {
			return failure
		} else if !moved {
			return err
		}
	}
}
