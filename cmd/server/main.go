// Command server takes Kubernetes operators' logs over HTTP, keeps incidents in
// Postgres, and serves them as pages, an API and metrics.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/loopwatch/loopwatch/internal/server"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal starts the drain, and gives the second its usual effect.
	context.AfterFunc(ctx, stop)
	os.Exit(server.Main(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
