package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/store"
)

// roundSize bounds the work, and so the memory, of one transaction.
type roundSize struct {
	// A round stops taking rows from the inbox at keys, or at inboxBytes once decoded. It takes
	// half as many keys that are due.
	keys, inboxBytes int
	// historyBytes is what those keys' histories and changed incidents may take. Beyond that, any but the smallest round fails.
	historyBytes int
	timeout      time.Duration
}

func defaultRound() roundSize {
	return roundSize{keys: 8192, inboxBytes: 8 << 20, historyBytes: 32 << 20, timeout: 20 * time.Second}
}

// A round that fails is tried again shrinkBy times smaller, down to fewestKeys.
const shrinkBy, fewestKeys = 8, 128

func (r roundSize) smaller() roundSize {
	r.keys, r.inboxBytes = r.keys/shrinkBy, r.inboxBytes/shrinkBy
	return r
}

func (r roundSize) smallest() bool { return r.keys <= fewestKeys }

// larger doubles a round, up to its full size.
func (r roundSize) larger(full roundSize) roundSize {
	full.keys, full.inboxBytes = min(full.keys, 2*r.keys), min(full.inboxBytes, 2*r.inboxBytes)
	return full
}

// roundWork does a round's work, and reports whether it had to leave some.
type roundWork func(context.Context, *store.ShardTx, roundSize) (more bool, err error)

// drain runs rounds on one shard or slow name until it has caught up, unless another worker holds it.
func (s *sweeper) drain(ctx context.Context, slots chan struct{}, claim store.Claim, full roundSize) error {
	for size, more := full, true; more; {
		var err error
		more, err = s.round(ctx, slots, claim, size, s.evaluateAll)
		// Retention may take the shard between two tries, and giving up would start them afresh.
		claim.Wait = err != nil
		if causedByData(err) {
			s.logger.Warn("evaluating one name at a time", zap.Stringer("of", claim), zap.Error(err))
			more, err = s.round(ctx, slots, claim, size, s.isolateFailures)
		}
		switch {
		case err == nil:
			size = size.larger(full)
			continue
		case ctx.Err() != nil:
		case errors.Is(err, store.ErrLocked): // A smaller round would meet it too.
		case !size.smallest():
			s.logger.Debug("trying a smaller round", zap.Stringer("of", claim), zap.Error(err))
			var hits limit.Hits
			hits.Count(limit.Round)
			s.countLimits(hits)
			size, more = size.smaller(), true
			continue
		case claim.SlowName == 0:
			// Some name of these few is at fault, and the rest of the shard must get on.
			if _, failure := s.round(ctx, slots, claim, size, s.queueAllAsSlow); failure == nil {
				s.logger.Warn("some names are evaluated apart from their shard", zap.Stringer("of", claim), zap.Error(err))
				return nil
			}
		}
		return fmt.Errorf("evaluate %s: %w", claim, err)
	}
	return nil
}

// round waits for a slot, and runs work in a transaction. A shard that it skips is left to the next
// sweep, and does not count as more. After it meets a lock, it tries again without the locked names.
func (s *sweeper) round(ctx context.Context, slots chan struct{}, claim store.Claim, size roundSize, work roundWork) (more bool, err error) {
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return false, ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, size.timeout)
	defer cancel()
	try := func(ctx context.Context, tx *store.ShardTx) (err error) {
		if more, err = work(ctx, tx, size); tx.FoundLocks() {
			s.note(fmt.Errorf("%w: %w", errSomeNames, store.ErrLocked))
		}
		return err
	}
	if err = s.inShards(ctx, claim, try); errors.Is(err, store.ErrLocked) {
		claim.ExpectLocks, more = true, false
		err = s.inShards(ctx, claim, try)
	}
	return more, err
}
