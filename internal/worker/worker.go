// Package worker evaluates the evidence in the inbox, and applies the retention. Every replica
// runs a worker, and locks in Postgres share the work out. The SQL is in package store.
//
// A sweep looks for work and starts rounds. A round is one transaction, with a bounded amount of work.
package worker

import (
	"cmp"
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/store"
)

// A sweep costs by the keys that it touches, not by the lines. So the worker sweeps when logs pause,
// and otherwise after a rest. Both are longer under load, which is loadedBytes of evidence for one sweep.
const (
	loadedBytes           = 32 << 10
	quietRest, loadedRest = 1500 * time.Millisecond, 3500 * time.Millisecond
	// loadedPause is longer than the second between a shipper's flushes.
	quietPause, loadedPause = 250 * time.Millisecond, 1200 * time.Millisecond
	// pollInterval is how soon an idle worker finds deadlines, and evidence that other replicas received.
	pollInterval = 500 * time.Millisecond
	// retryInterval is the rest after a sweep that failed.
	retryInterval = time.Second

	txTimeout = 5 * time.Minute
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
	// fullRound is the size of a round that has not had to shrink.
	fullRound roundSize
}

// New returns a worker that does nothing until it is run.
func New(db *store.Store, options Options) *Worker {
	if options.CountLimits == nil {
		options.CountLimits = func(limit.Hits) {}
	}
	return &Worker{
		countLimits: options.CountLimits, fullRound: defaultRound(),
		store: db, config: cmp.Or(options.Rules, rules.Defaults()), logger: cmp.Or(options.Logger, zap.NewNop()),
		retention: Retention{
			Detail:  cmp.Or(options.Retention.Detail, DefaultRetention().Detail),
			History: cmp.Or(options.Retention.History, DefaultRetention().History),
		},
	}
}

// Run evaluates new evidence, and the keys whose deadlines pass, until ctx ends.
func (w *Worker) Run(ctx context.Context) {
	s, failures := w.newSweeper(), w.newFailureLog()
	defer s.running.Wait()
	for ctx.Err() == nil {
		began := time.Now()
		_, err := s.sweep(ctx, time.After(sweepPatience))
		if ctx.Err() != nil {
			return
		}
		failures.report(ctx, err)
		if err != nil {
			sleep(ctx, retryInterval, nil)
		} else {
			rest(ctx, began, s.pause, w.store)
		}
	}
}

// arrivals tells of the evidence that has come since the last sweep.
type arrivals interface {
	Appended() <-chan struct{}
	AppendedBytes() int64
}

// rest returns when it is time for the sweep after one that began at a time.
func rest(ctx context.Context, began time.Time, pause time.Duration, logs arrivals) {
	left := func() time.Duration {
		if logs.AppendedBytes() < loadedBytes {
			return quietRest - time.Since(began)
		}
		return loadedRest - time.Since(began)
	}
	for wait := max(pollInterval, pause); left() > 0 && sleep(ctx, min(wait, left()), logs.Appended()); {
		wait = pause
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
	for s := w.newSweeper(); ; {
		if worked, err := s.sweep(ctx, nil); err != nil || !worked {
			return err
		}
	}
}

// inShards runs work in a claim's transaction, with a time limit. A panic becomes an error.
func (w *Worker) inShards(ctx context.Context, claim store.Claim, work func(context.Context, *store.ShardTx) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, txTimeout)
	defer cancel()
	defer catchPanic(&err)
	claim.ArrivalStep = min(time.Hour, w.retention.Detail/24)
	return w.store.InShards(ctx, claim, func(tx *store.ShardTx) error { return work(ctx, tx) })
}
