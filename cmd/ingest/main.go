// Command ingest reports on Kubernetes operators' logs or on a live cluster, or sends them to a
// loopwatch server. Under the name kubectl-loopwatch, it is a kubectl plugin.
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
	os.Exit(cli.MainAs(ctx, os.Args[0], os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
