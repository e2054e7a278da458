package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
)

const (
	// pollInterval is how soon the worker finds deadlines, and what other replicas took in.
	pollInterval = 250 * time.Millisecond

	// parallelRounds keeps two cores busy, though each round waits on Postgres half the time.
	parallelRounds = 3
	roundTimeout   = 5 * time.Minute
	failureRest    = time.Second
)

// Run judges new evidence, and the keys that fall due, until ctx ends.
func (s *Store) Run(ctx context.Context) {
	failing := false
	for ctx.Err() == nil {
		began := time.Now()
		worked, err := s.sweep(ctx)
		took := time.Since(began)
		if ctx.Err() != nil {
			return
		}
		if err != nil && !failing {
			s.logger.Error("judging fails; the evidence is kept and will be tried again", zap.Error(err))
		} else if err == nil && failing {
			s.logger.Info("judging works again")
		}
		switch failing = err != nil; {
		case failing:
			rest(ctx, failureRest, nil)
		case worked, rest(ctx, pollInterval, s.wake):
			s.gather(ctx, took)
		}
	}
}

// rest reports whether it was woken.
func rest(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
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

// Settle judges until no evidence is waiting and no key is due.
func (s *Store) Settle(ctx context.Context) error {
	for {
		if worked, err := s.sweep(ctx); err != nil || !worked {
			return err
		}
	}
}

// sweep gives a round to each shard that has work, and reports whether any had.
// A shard that fails holds up no other.
func (s *Store) sweep(ctx context.Context) (worked bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	rows, _ := s.pool.Query(ctx, `
		SELECT shard FROM shards s
		WHERE (SELECT min(id) FROM inbox WHERE shard = s.shard) IS NOT NULL
		   OR (SELECT min(due) FROM ledgers WHERE shard = s.shard) <= $1`, s.now())
	shards, err := pgx.CollectRows(rows, pgx.RowTo[int16])
	if err != nil {
		return false, fmt.Errorf("look for work: %w", err)
	}
	var rounds errgroup.Group
	rounds.SetLimit(parallelRounds)
	for _, shard := range shards {
		rounds.Go(func() error { return s.judgeShard(ctx, shard) })
	}
	err = rounds.Wait()
	return len(shards) > 0, errors.Join(err, s.sumUpProblems(ctx))
}
