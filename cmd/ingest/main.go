// Command ingest reports on Kubernetes operators' logs, or sends them to a loopwatch server.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/loopwatch/loopwatch/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal ends the run in good order; a second one kills it.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Main(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
