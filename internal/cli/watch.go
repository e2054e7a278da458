package cli

import (
	"context"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/loopwatch/loopwatch/internal/cli/send"
	"github.com/loopwatch/loopwatch/internal/collect/objects"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

const (
	// watchRetryFor is how long a watch retries a server that is away: in effect for ever.
	watchRetryFor = 100 * 365 * 24 * time.Hour
	// watchGrace is how long the last changes may take to reach the server.
	watchGrace = 5 * time.Second
)

// watch sends snapshots until ctx ends, which is how a watch is meant to stop.
func (c *command) watch(ctx context.Context) int {
	to, err := c.destination()
	if err != nil {
		return c.fail(err)
	}
	var saying sync.Mutex
	say := func(layout string, args ...any) {
		saying.Lock()
		defer saying.Unlock()
		c.say(layout, args...)
	}
	sending, stopSending := context.WithCancel(context.WithoutCancel(ctx))
	defer stopSending()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(watchGrace, stopSending) })()
	to.RetryFor = watchRetryFor
	to.OnRetry = func(err error, wait time.Duration) { say("%v; retrying in %s", err, format.Duration(wait)) }
	sender, err := send.New(sending, to)
	if err != nil {
		return c.fail(err)
	}
	w, err := objects.NewWatcher(ctx, objects.WatchOptions{
		Resources: c.Watch, Kubeconfig: c.Kubeconfig, Context: c.Context, Namespace: c.Namespace,
		Clock: clock.RealClock{}, Say: say,
	})
	if err == nil {
		_ = w.Run(ctx, snapshotsTo(sender)) // Its only failure is the sender's, which Close gives too.
		err = sender.Close()
	}
	switch {
	case err == nil:
	case ctx.Err() == nil:
		return c.fail(err)
	case w != nil:
		c.say("stopped before the last changes were sent: %v", err)
	}
	return exitOK
}

// snapshotsTo numbers the lines from the clock, so that those of a restarted watch come
// after the earlier ones and are not taken for repeats. The server dates them as they arrive.
func snapshotsTo(sender *send.Sender) func(lines [][]byte) error {
	record := intake.Record{Source: model.NewSource(model.Source{Name: "watch"}), Number: time.Now().UnixNano(), Rank: 1}
	return func(lines [][]byte) error {
		for _, line := range lines {
			record.Text = line
			record.Number++
			sender.Record(&record)
		}
		return sender.Err()
	}
}
