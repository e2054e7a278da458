package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/loopwatch/loopwatch/internal/cli/report"
	"github.com/loopwatch/loopwatch/internal/cli/send"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

const configNotUsed = "--config is not used with --server: the server's own configuration applies"

// send sends the files one after another. If a file cannot be read to its end, the rest are still
// sent and the exit code is an error.
func (c *command) send(ctx context.Context, files []file) int {
	to, err := c.destination()
	if err != nil {
		return c.fail(err)
	}
	if c.Config != "" {
		c.say(configNotUsed)
	}
	bar := newProgress(c.stderr, files)
	to.ReferenceTime = c.findReferenceTime(ctx, files)
	to.OnRetry = func(err error, wait time.Duration) {
		bar.withoutBar(func() { c.say("%v; retrying in %s", err, format.Duration(wait)) })
	}
	sender, err := send.New(ctx, to)
	if err != nil {
		return c.fail(err)
	}

	sink := c.datingSnapshots(ctx, files, parse.Options{ReferenceTime: to.ReferenceTime}, sender)
	code := exitOK
	for _, f := range files {
		err := c.read(ctx, f, sink, func(n int) error {
			bar.add(n)
			return sender.Err()
		})
		if sender.Err() != nil || ctx.Err() != nil {
			break
		}
		if err != nil {
			bar.withoutBar(func() { code = c.fail(err) })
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
		code = exitError
	}
	if err := c.writeAcknowledged(to.Cluster, sender.Outcomes()); err != nil {
		return c.fail(fmt.Errorf("write the result: %w", err))
	}
	if c.sayWrapped("", sender.Outcomes()); sender.Outcomes().Wrapped > 0 {
		return exitError
	}
	if code == exitOK && sender.Outcomes().Used == 0 {
		c.sayNothingRecognised(sender.Outcomes())
	}
	return code
}

func (c *command) writeAcknowledged(cluster string, records model.Outcomes) error {
	if c.Output == outputJSON {
		return report.AcknowledgedJSON(c.stdout, records)
	}
	var where string
	if cluster != "" {
		where = fmt.Sprintf(" for cluster %q", cluster)
	}
	_, err := fmt.Fprintf(c.stdout, "The server acknowledged %s%s%s.\n",
		format.Plural(records.Total(), "record"), where, report.Breakdown(records))
	return err
}
