package ingest

import (
	"context"
	"fmt"
	"time"

	"github.com/loopwatch/loopwatch/internal/format"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/report"
	"github.com/loopwatch/loopwatch/internal/send"
)

// send ships the files one after another. One that breaks off does not hold back the
// rest, but the exit code tells of it.
func (c *command) send(ctx context.Context, files []file) int {
	token, err := c.token()
	if err != nil {
		return c.fail(err)
	}
	if c.Config != "" {
		c.say("--config is not used with --server: the server's own configuration applies")
	}
	bar := newProgress(c.stderr, files)
	sender, err := send.New(ctx, send.Options{
		Server: c.Server, Cluster: c.Cluster, Token: token, Near: c.someDate(ctx, files),
		OnRetry: func(err error, wait time.Duration) {
			bar.above(func() { c.say("%v; retrying in %s", err, format.Duration(wait)) })
		},
	})
	if err != nil {
		return c.fail(err)
	}

	code := exitOK
	for _, f := range files {
		err := c.read(ctx, f, sender, func(n int) error {
			bar.add(n)
			return sender.Err()
		})
		if sender.Err() != nil || ctx.Err() != nil {
			break
		}
		if err != nil {
			bar.above(func() { code = c.fail(err) })
		}
	}
	err = sender.Close()
	bar.end()
	if ctx.Err() != nil {
		err = errInterrupted
	}
	if err != nil {
		c.say("%v", err)
		c.say("not everything was sent; it is safe to send it all again, as repeated lines count once")
		code = exitTrouble
	}
	if err := c.writeAcknowledged(sender.Outcomes()); err != nil {
		return c.fail(fmt.Errorf("write the result: %w", err))
	}
	if code == exitOK && sender.Outcomes().Used == 0 {
		c.sayNothingRecognised(sender.Outcomes())
	}
	return code
}

func (c *command) writeAcknowledged(records model.Outcomes) error {
	if c.Output == outputJSON {
		return report.AcknowledgedJSON(c.stdout, records)
	}
	_, err := fmt.Fprintf(c.stdout, "The server acknowledged %s for cluster %q%s.\n",
		format.Plural(records.Total(), "record"), c.Cluster, report.Breakdown(records))
	return err
}
