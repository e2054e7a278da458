// Package demo plays sample operator logs as if they were being written now.
package demo

import (
	"context"
	"fmt"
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
	// Deliver takes a body in Fluent Bit's json_lines format.
	Deliver func(ctx context.Context, body []byte) error
}

// Replay delivers the sample's recent history, so that its incidents are open at once,
// and then each new second as it passes. It returns nil when ctx ends, or the first
// error of a delivery. Lines depend on their absolute time alone, so a second replay
// repeats lines, which count once, and adds none.
func Replay(ctx context.Context, options Options) error {
	if options.Now == nil {
		options.Now = time.Now
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var next int64
	for {
		now := options.Now()
		// The bound also holds after a laptop's sleep.
		next = max(next, now.Add(-history).Unix())
		if end := now.Unix(); next < end {
			if err := deliver(ctx, options, next, end); err != nil && ctx.Err() == nil {
				return fmt.Errorf("deliver the sample logs: %w", err)
			}
			next = end
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
}

// deliver sends the lines of the Unix seconds from first up to, but without, end.
func deliver(ctx context.Context, options Options, first, end int64) error {
	var out shipment
	cast := newCast()
	for second := first; second < end; second++ {
		cast.play(&out, second)
	}
	if out.err != nil {
		return out.err
	}
	return options.Deliver(ctx, out.body.Bytes())
}
