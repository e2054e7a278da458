package cli

import (
	"bufio"
	"context"
	"fmt"

	"github.com/loopwatch/loopwatch/internal/cli/report"
	"github.com/loopwatch/loopwatch/internal/config"
	"github.com/loopwatch/loopwatch/internal/parse"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// explain writes how each record is read, in place of a report.
func (c *command) explain(ctx context.Context, files []file) int {
	settings, err := config.Load(c.Config)
	if err != nil {
		return c.fail(err)
	}
	out, screen := bufio.NewWriter(c.stdout), screenOf(c.stdout)
	options := c.parseOptions(ctx, settings, files)
	options.Explain = func(e parse.Explanation) {
		// A failure to write is kept by out, and stops the reading below.
		if c.Output == outputJSON {
			_ = report.ExplanationJSON(out, e)
		} else {
			_ = report.Explanation(out, e, screen)
		}
	}
	code := exitOK
	for _, f := range files {
		parser := parse.New(options)
		err := c.read(ctx, f, parser, func(int) error { return out.Flush() })
		if flushErr := out.Flush(); flushErr != nil {
			return c.fail(fmt.Errorf("write the explanation: %w", flushErr))
		}
		if err != nil {
			code = c.fail(err)
		}
		if records := parser.Outcomes(); records.Malformed+records.TooLarge > 0 {
			c.say("%s: %s could not be read, and are not shown", f, format.Plural(records.Malformed+records.TooLarge, "record"))
		}
	}
	return code
}
