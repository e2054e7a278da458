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
	// history is long enough for a hot loop to have become critical.
	history = 12 * time.Minute
	// interval is how often new lines are delivered, as a shipper would flush them.
	interval = 2 * time.Second
)

// Options says where the sample goes.
type Options struct {
	// Now is the clock; nil means [time.Now].
	Now func() time.Time
	// Deliver takes a body of JSON lines: Fluent Bit's records, audit events or a watch's snapshots.
	Deliver func(ctx context.Context, body []byte) error
	// Failed, if set, hears of each delivery that will be tried again.
	Failed func(error)
}

// Replay delivers the sample's recent history, so that its incidents are open at once, and
// then each new second as it passes, until ctx ends. Laps keep to the absolute time, so
// a second replay repeats their lines, which count once.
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
	firstLap := options.Now().Add(-history).Truncate(lap)
	var next time.Time
	for {
		now := options.Now().Round(0) // The wall clock, which runs on while a laptop sleeps.
		if !next.IsZero() {
			next = later(next, now.Add(-history))
		}
		// Before the first success, the bound is on the far end, so that the opening is kept.
		end := now
		if limit := firstLap.Add(history + lap); next.IsZero() && end.After(limit) {
			end = limit
		}
		if err := deliver(ctx, options, recorded.play(firstLap, next, end)); err == nil {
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
