// Package cli is the ingest command: it reads logs from files, folders and standard
// input, and either reports on them or sends them to a server. It also runs the scan and the watch.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync"

	"github.com/loopwatch/loopwatch/internal/text/format"
	"github.com/loopwatch/loopwatch/internal/text/mask"
)

// The exit codes.
const (
	exitOK    = 0
	exitFound = 1
	exitError = 2
)

// The names that the user types.
const (
	program = "loopwatch-ingest"
	plugin  = "kubectl loopwatch"
)

// command is one run.
type command struct {
	flags
	name           string
	stdin          io.Reader
	stdout, stderr io.Writer
	saying         sync.Mutex
}

// MainAs is [Main] for a program that was started by some path. kubectl finds a plugin, and its
// completion, by their file names.
func MainAs(ctx context.Context, path string, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := &command{name: program, stdin: stdin, stdout: stdout, stderr: stderr}
	switch filepath.Base(path) {
	case "kubectl-loopwatch":
		c.name = plugin
	case "kubectl_complete-loopwatch":
		return c.complete(args)
	}
	return c.run(ctx, args)
}

// Main runs the command with the arguments after the program's name, and returns its exit code.
// When ctx ends, it stops reading and reports on what it has read.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return MainAs(ctx, program, args, stdin, stdout, stderr)
}

func (c *command) run(ctx context.Context, args []string) int {
	if len(args) > 0 && args[0] == completeCommand {
		return c.complete(args[1:])
	}
	if err := c.parseFlags(args); errors.Is(err, errHelpShown) {
		return exitOK
	} else if err != nil {
		c.say("%v", err)
		fmt.Fprintf(c.stderr, "\n%s\n", c.usage().short)
		return exitError
	}
	switch {
	case c.Scan && c.Server != "":
		return c.collect(ctx)
	case c.Scan:
		return c.scan(ctx)
	case len(c.Watch) > 0:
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
	c.saying.Lock()
	defer c.saying.Unlock()
	fmt.Fprintf(c.stderr, "%s: %s\n", c.name, format.Safe(mask.String(fmt.Sprintf(layout, args...))))
}

func (c *command) fail(err error) int {
	c.say("%v", err)
	return exitError
}
