package cli

import (
	"context"
	"time"

	"github.com/loopwatch/loopwatch/internal/cli/send"
	"github.com/loopwatch/loopwatch/internal/collect/unseen"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

const (
	// retryForEver is how long a collector or a watch retries a server that is away.
	retryForEver = 100 * 365 * 24 * time.Hour
	// sendGrace is how long the last changes may take to reach the server.
	sendGrace = 5 * time.Second
)

// collect sends a scan to the server.
func (c *command) collect(ctx context.Context) int {
	if c.Config != "" {
		c.say(configNotUsed)
	}
	// A scan of a set length must end, also while the server is away.
	retryFor := retryForEver
	if c.For > 0 {
		retryFor = 0
	}
	return c.sendUntilStopped(ctx, retryFor, func(ctx context.Context, sender *send.Sender) error {
		scan, err := c.newScan(ctx, new(unseen.List), nil)
		if err != nil {
			return err
		}
		return scan.Run(ctx, sender.Record)
	})
}

// sendUntilStopped gives run a sender that outlives ctx by a little. The end of ctx is how run is
// meant to stop, and so is no failure. It is also stopped if the server refuses what it sends.
func (c *command) sendUntilStopped(ctx context.Context, retryFor time.Duration, run func(context.Context, *send.Sender) error) int {
	to, err := c.destination()
	if err != nil {
		return c.fail(err)
	}
	sending, stopSending := context.WithCancel(context.WithoutCancel(ctx))
	defer stopSending()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(sendGrace, stopSending) })()
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	to.RetryFor, to.OnFailure = retryFor, stop
	to.OnRetry = func(err error, wait time.Duration) { c.say("%v; retrying in %s", err, format.Duration(wait)) }
	sender, err := send.New(sending, to)
	if err != nil {
		return c.fail(err)
	}
	if err := run(running, sender); err != nil && ctx.Err() == nil {
		return c.fail(err)
	}
	if err := sender.Close(); err != nil && ctx.Err() == nil {
		return c.fail(err)
	} else if err != nil {
		c.say("stopped before the last changes were sent: %v", err)
	}
	return exitOK
}
