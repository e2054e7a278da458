package worker

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/store"
)

const checkInInterval = store.ReplicaTimeout / 4

// ConfigWatch applies a replica's configuration to what is open, and warns where it has no effect.
type ConfigWatch struct {
	worker *Worker
	self   store.Replica
	// applied is set once applying the configuration has begun. outdated tells that a replica with
	// another one may have evaluated since.
	applied, outdated bool
	// unapplied has the shards that it has yet to reach.
	unapplied []int16
	// differing and unmatched are what has been warned of.
	differing, unmatched []string
}

// WatchConfig returns a watch that does nothing until it is run.
func (w *Worker) WatchConfig(self store.Replica) *ConfigWatch {
	return &ConfigWatch{worker: w, self: self}
}

// Run checks until ctx ends.
func (c *ConfigWatch) Run(ctx context.Context) {
	for ctx.Err() == nil {
		if err := c.Check(ctx); err != nil && ctx.Err() == nil {
			c.worker.logger.Warn("cannot check the configuration now", zap.Error(err))
		}
		sleep(ctx, checkInInterval, nil)
	}
}

// Check applies the configuration at the first call, and again when the last replica with another
// one has gone: in a rolling update, that replica may have done the evaluating.
func (c *ConfigWatch) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, txTimeout)
	defer cancel()
	differing, outdated, err := c.worker.store.CheckIn(ctx, c.self)
	if err != nil {
		return err
	}
	c.warnOfReplicas(differing)
	agreed := len(differing) == 0
	if c.outdated = c.outdated || outdated || !agreed; !c.applied || c.outdated && agreed {
		c.applied, c.outdated, c.unapplied = true, !agreed, nil
		for shard := range int16(store.ShardCount) {
			c.unapplied = append(c.unapplied, shard)
		}
	}
	var first error
	c.unapplied = slices.DeleteFunc(c.unapplied, func(shard int16) bool {
		err := c.apply(ctx, shard)
		first = cmp.Or(first, err)
		return err == nil
	})
	return cmp.Or(first, c.warnOfControllers(ctx))
}

func (c *ConfigWatch) apply(ctx context.Context, shard int16) error {
	skipped := false
	err := c.worker.inShards(ctx, store.Claim{Shards: []int16{shard}, Wait: true}, func(ctx context.Context, tx *store.ShardTx) (err error) {
		skipped, err = tx.MakeUnsettledDue(ctx)
		return err
	})
	if err == nil && skipped {
		err = store.ErrLocked
	}
	if err != nil {
		return fmt.Errorf("apply the configuration to shard %d: %w", shard, err)
	}
	return nil
}

func (c *ConfigWatch) warnOfReplicas(differing []string) {
	switch {
	case slices.Equal(differing, c.differing):
	case len(differing) == 0:
		c.worker.logger.Info("the replicas have the same configuration again")
	default:
		c.worker.logger.Warn("the configuration file differs between replicas, so incidents may come and go: give them all the same file",
			zap.String("replica", c.self.Name), zap.Strings("others", differing))
	}
	c.differing = differing
}

func (c *ConfigWatch) warnOfControllers(ctx context.Context) error {
	config := c.worker.config
	if len(config.Controllers)+len(config.Ignore) == 0 {
		return nil
	}
	seen, err := c.worker.store.ControllerNames(ctx)
	if err != nil {
		return err
	}
	// A warning lists the controllers that were seen, so its text changes while the fault stays.
	unmatched := config.UnmatchedControllers(seen)
	if len(unmatched) > 0 && len(unmatched) != len(c.unmatched) {
		c.worker.logger.Warn("the configuration names a controller that has not been seen", zap.Strings("settings", unmatched))
	}
	c.unmatched = unmatched
	return nil
}
