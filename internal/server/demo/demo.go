// Package demo plays a recording of a faulty operator on a real API server as if it were happening now.
package demo

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	// backfill is long enough for a hot loop to have become critical.
	backfill = 12 * time.Minute
	// interval is how often new lines are delivered, as a shipper would flush them.
	interval = 2 * time.Second
)

// Options says where the sample goes.
type Options struct {
	// Now is the clock; nil means [time.Now].
	Now func() time.Time
	// Deliver takes a body of JSON lines: Fluent Bit's records, audit events or a watch's snapshots.
	Deliver func(ctx context.Context, body []byte) error
	// Failed, if set, is called for each delivery that will be tried again.
	Failed func(error)
}

// Replay first delivers the last few minutes, so that the sample's incidents are open at once, and
// then new lines as they fall due, until ctx ends. Cycles are aligned to the clock, so a second
// replay sends the same lines, and they count once.
func Replay(ctx context.Context, options Options) error {
	if options.Now == nil {
		options.Now = time.Now
	}
	recorded, err := loadSample()
	if err != nil {
		return fmt.Errorf("read the sample: %w", err)
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	firstCycle := options.Now().Add(-backfill).Truncate(cycle)
	var next time.Time
	for {
		now := options.Now().Round(0) // The wall clock, which runs on while a laptop sleeps.
		if !next.IsZero() {
			next = later(next, now.Add(-backfill))
		}
		// Until a delivery succeeds, limit the end and not the start, so that the intro is not
		// lost.
		end := now
		if limit := firstCycle.Add(backfill + cycle); next.IsZero() && end.After(limit) {
			end = limit
		}
		if err := deliver(ctx, options, recorded.play(firstCycle, next, end)); err == nil {
			next = end
		} else if ctx.Err() == nil && options.Failed != nil {
			options.Failed(err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
}

func deliver(ctx context.Context, options Options, bodies map[string][]byte) error {
	for _, source := range slices.Sorted(maps.Keys(bodies)) {
		if err := options.Deliver(ctx, bodies[source]); err != nil {
			return fmt.Errorf("deliver the sample's %s: %w", source, err)
		}
	}
	return nil
}
