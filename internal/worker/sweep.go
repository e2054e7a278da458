package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
)

const (
	// parallelRounds keeps two cores busy, since a round waits for Postgres half the time.
	parallelRounds = 3
	// parallelSlowNames is how many slow names are tried beside those rounds. Those that need
	// more than a round's time then queue for one further slot.
	parallelSlowNames = 2
	// sharedRoundBytes is how much of the inbox several shards may have, and still share a round.
	sharedRoundBytes = 3 << 19
	// sharedRoundTimeout is short, because such a round holds up all its shards.
	sharedRoundTimeout = 4 * time.Second
	// sweepPatience is how long a sweep waits for its rounds. Those that take longer go on without it.
	sweepPatience = time.Second
)

// sweeper starts rounds, and knows which are still running.
type sweeper struct {
	*Worker
	// Rounds take their turns at these, so a shard with a backlog holds up no other.
	rounds, slowRounds, longRounds chan struct{}
	// sorting is for the rounds that only pass unsorted rows on, so that evidence does not queue twice.
	sorting chan struct{}
	running sync.WaitGroup
	// busy has the shards (int16) and slow names (model.ID) that are being worked on.
	busy sync.Map
	// pause is how long logs must pause to start the next sweep.
	pause time.Duration

	mu sync.Mutex
	// failure is an error that no sweep has returned yet.
	failure error
}

func (w *Worker) newSweeper() *sweeper {
	return &sweeper{
		Worker: w, rounds: make(chan struct{}, parallelRounds), sorting: make(chan struct{}, 1),
		slowRounds: make(chan struct{}, parallelSlowNames), longRounds: make(chan struct{}, 1),
	}
}

// sweep starts on all the work that is waiting, and reports whether there was any. It sums up the
// problems once that work is done, or once impatient delivers.
func (s *sweeper) sweep(ctx context.Context, impatient <-chan time.Time) (worked bool, err error) {
	own, cancel := context.WithTimeout(ctx, txTimeout)
	defer cancel()
	s.pause = quietPause
	work, err := s.store.Waiting(own)
	if worked = len(work.Shards)+len(work.SlowNames) > 0; err != nil || !worked && !work.StaleProblems {
		s.note(err)
		return false, s.takeFailure()
	}
	var started sync.WaitGroup
	for _, group := range s.shareRounds(work.Shards) {
		started.Go(func() { s.evaluateShards(ctx, group) })
	}
	for _, name := range work.SlowNames {
		if s.take(name) {
			started.Go(func() { s.evaluateSlowName(ctx, name) })
		}
	}
	done := make(chan struct{})
	s.running.Go(func() { started.Wait(); close(done) })
	select {
	case <-done:
		if work.Bytes() >= loadedBytes {
			s.pause = loadedPause
		}
	case <-impatient: // The worker is behind, and a longer rest would only add to that.
	}
	s.note(s.store.SumUpProblems(own))
	return worked, s.takeFailure()
}

// take marks a shard or a slow name as busy, unless it is already.
func (s *sweeper) take(part any) bool {
	_, taken := s.busy.LoadOrStore(part, nil)
	return !taken
}

// shardGroup is some shards, and how many bytes they have in the inbox.
type shardGroup struct {
	shards []int16
	bytes  int64
}

// shareRounds takes the shards that are not busy, and groups those with little to do, since each
// transaction has many statements to plan. Unsorted rows may be for any shard, so they make one group of all.
func (s *sweeper) shareRounds(waiting []store.ShardWork) (groups []shardGroup) {
	together := slices.ContainsFunc(waiting, func(work store.ShardWork) bool { return work.Shard == store.Unsorted })
	for _, work := range waiting {
		if !s.take(work.Shard) {
			continue
		}
		if len(groups) == 0 || !together && groups[len(groups)-1].bytes+work.Bytes > sharedRoundBytes {
			groups = append(groups, shardGroup{})
		}
		last := &groups[len(groups)-1]
		last.shards, last.bytes = append(last.shards, work.Shard), last.bytes+work.Bytes
	}
	return groups
}

// evaluateShards tries some shards in one round. If that does not finish them, each goes on by itself.
func (s *sweeper) evaluateShards(ctx context.Context, group shardGroup) {
	if len(group.shards) > 1 && group.bytes <= sharedRoundBytes {
		size := s.fullRound
		size.timeout = sharedRoundTimeout
		if more, err := s.round(ctx, s.rounds, store.Claim{Shards: group.shards}, size, s.evaluateAll); !more && err == nil {
			for _, shard := range group.shards {
				s.busy.Delete(shard)
			}
			return
		}
	}
	if slices.Contains(group.shards, store.Unsorted) {
		s.evaluateShard(ctx, s.sorting, store.Unsorted) // It passes its rows on to the others.
	}
	var each sync.WaitGroup
	for _, shard := range group.shards {
		if shard != store.Unsorted {
			each.Go(func() { s.evaluateShard(ctx, s.rounds, shard) })
		}
	}
	each.Wait()
}

func (s *sweeper) evaluateShard(ctx context.Context, slots chan struct{}, shard int16) {
	defer s.busy.Delete(shard)
	s.note(s.drain(ctx, slots, store.Claim{Shards: []int16{shard}}, s.fullRound))
}

func (s *sweeper) evaluateSlowName(ctx context.Context, name model.ID) {
	defer s.busy.Delete(name)
	claim, size := store.Claim{SlowName: name}, s.fullRound
	if more, err := s.round(ctx, s.slowRounds, claim, size, s.evaluateAll); !more && err == nil {
		return
	}
	size.timeout = txTimeout
	if err := s.drain(ctx, s.longRounds, claim, size); err != nil {
		s.note(fmt.Errorf("%w: %w", errSomeNames, err))
	}
}

// note keeps an error for the next sweep to return. One about some names replaces no other.
func (s *sweeper) note(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && (s.failure == nil || !errors.Is(err, errSomeNames)) {
		s.failure = err
	}
}

func (s *sweeper) takeFailure() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	err, s.failure = s.failure, nil
	return err
}
