// Package worker evaluates the evidence in the inbox, and applies the retention. Every replica
// runs a worker, and locks in Postgres share the work out. The SQL is in package store.
package worker

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/store"
)

const (
	// pollInterval is how soon the worker finds deadlines, and evidence that other replicas received.
	pollInterval = 250 * time.Millisecond
	// retryInterval is the pause after a sweep that failed.
	retryInterval = time.Second

	// parallelShards keeps two cores busy, since each shard waits for Postgres half the time.
	parallelShards = 3
	txTimeout      = 5 * time.Minute
)

// Options configure a [Worker]. A zero field takes its default.
type Options struct {
	Rules     *rules.Config
	Retention Retention
	Logger    *zap.Logger
	// CountLimits is told of the keys that reach a limit of the detector.
	CountLimits func(limit.Hits)
}

// Worker does a replica's background work.
type Worker struct {
	store       *store.Store
	config      *rules.Config
	retention   Retention
	logger      *zap.Logger
	countLimits func(limit.Hits)
}

// New returns a worker that does nothing until it is run.
func New(db *store.Store, options Options) *Worker {
	if options.CountLimits == nil {
		options.CountLimits = func(limit.Hits) {}
	}
	return &Worker{
		countLimits: options.CountLimits,
		store:       db, config: cmp.Or(options.Rules, rules.Defaults()), logger: cmp.Or(options.Logger, zap.NewNop()),
		retention: Retention{
			Detail:  cmp.Or(options.Retention.Detail, DefaultRetention().Detail),
			History: cmp.Or(options.Retention.History, DefaultRetention().History),
		},
	}
}

// Run evaluates new evidence, and the keys whose deadlines pass, until ctx ends.
func (w *Worker) Run(ctx context.Context) {
	failing := false
	for ctx.Err() == nil {
		began := time.Now()
		worked, err := w.sweep(ctx)
		took := time.Since(began)
		if ctx.Err() != nil {
			return
		}
		if err != nil && !failing {
			w.logger.Error("evaluation fails; the evidence is kept and will be tried again", zap.Error(err))
		} else if err == nil && failing {
			w.logger.Info("evaluation works again")
		}
		switch failing = err != nil; {
		case failing:
			sleep(ctx, retryInterval, nil)
		case worked, sleep(ctx, pollInterval, w.store.Appended()):
			w.gather(ctx, took)
		}
	}
}

// sleep waits for d, and reports whether wake ended the wait early.
func sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C:
	case <-wake:
		return true
	}
	return false
}

// Settle sweeps until no evidence is waiting and no key is due.
func (w *Worker) Settle(ctx context.Context) error {
	for {
		if worked, err := w.sweep(ctx); err != nil || !worked {
			return err
		}
	}
}

// sweep evaluates each shard that has work once, and reports whether any had. A shard that fails
// does not hold up the others.
func (w *Worker) sweep(ctx context.Context) (worked bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, txTimeout)
	defer cancel()
	shards, err := w.store.ShardsWithWork(ctx)
	if err != nil {
		return false, err
	}
	var running errgroup.Group
	running.SetLimit(parallelShards)
	for _, shard := range shards {
		running.Go(func() error { return w.evaluateShard(ctx, shard) })
	}
	err = running.Wait()
	return len(shards) > 0, errors.Join(err, w.store.SumUpProblems(ctx))
}

// inShard runs work in a shard's transaction, with a time limit. A panic becomes an error.
func (w *Worker) inShard(ctx context.Context, claim store.Claim, work func(context.Context, *store.ShardTx) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, txTimeout)
	defer cancel()
	defer catchPanic(&err)
	claim.ArrivalStep = min(time.Hour, w.retention.Detail/24)
	return w.store.InShard(ctx, claim, func(tx *store.ShardTx) error { return work(ctx, tx) })
}
