package cli

import (
	"context"
	"time"

	"k8s.io/utils/clock"

	"github.com/loopwatch/loopwatch/internal/cli/send"
	"github.com/loopwatch/loopwatch/internal/collect/objects"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
)

// watch sends snapshots until ctx ends.
func (c *command) watch(ctx context.Context) int {
	return c.sendUntilStopped(ctx, retryForEver, func(ctx context.Context, sender *send.Sender) error {
		w, err := objects.NewWatcher(ctx, objects.WatchOptions{
			Resources: c.Watch, Kubeconfig: c.Kubeconfig, Context: c.Context, Namespace: c.Namespace,
			Clock: clock.RealClock{}, Say: c.say,
		})
		if err == nil {
			_ = w.Run(ctx, snapshotsTo(sender)) // Its only failure is the sender's, which Close gives too.
		}
		return err
	})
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
