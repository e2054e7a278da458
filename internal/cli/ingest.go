// Package cli is the ingest command: it reads logs from files, folders and standard
// input, and either reports on them or sends them to a server. It also runs the watch.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/loopwatch/loopwatch/internal/text/format"
	"github.com/loopwatch/loopwatch/internal/text/mask"
)

// The exit codes.
const (
	exitOK    = 0
	exitFound = 1
	exitError = 2
)

const program = "loopwatch-ingest"

// command is one run.
type command struct {
	flags
	stdin          io.Reader
	stdout, stderr io.Writer
}

// Main runs the command with the arguments after the program's name, and returns its exit code.
// When ctx ends, it stops reading and reports on what it has read.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := &command{stdin: stdin, stdout: stdout, stderr: stderr}
	if err := c.parseFlags(args); errors.Is(err, errHelpShown) {
		return exitOK
	} else if err != nil {
		c.say("%v", err)
		fmt.Fprintf(stderr, "\n%s\n", shortUsage)
		return exitError
	}
	if len(c.Watch) > 0 {
		return c.watch(ctx)
	}
	files, err := findFiles(c.Paths, func(err error) { c.say("skipped %v", err) })
	if err != nil {
		return c.fail(err)
	}
	switch {
	case c.Server != "":
		return c.send(ctx, files)
	case c.Explain:
		return c.explain(ctx, files)
	default:
		return c.report(ctx, files)
	}
}

// say writes one line to standard error. It masks and escapes the line, since file names and
// servers' answers are untrusted.
func (c *command) say(layout string, args ...any) {
	fmt.Fprintf(c.stderr, "%s: %s\n", program, format.Safe(mask.String(fmt.Sprintf(layout, args...))))
}

func (c *command) fail(err error) int {
	c.say("%v", err)
	return exitError
}
