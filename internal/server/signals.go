package server

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// surviveTerminal keeps the loss of a terminal or a pipe from killing the process, which
// would leave the private Postgres running. A hang-up ends the context instead, and a
// write to a closed pipe, as after Ctrl-C on `make run | tee`, merely fails.
func surviveTerminal(ctx context.Context) (context.Context, context.CancelFunc) {
	// Unlike signal.Ignore, this is not inherited by Postgres. It lasts for the final message too.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if signal.Ignored(syscall.SIGHUP) { // Under nohup.
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}
