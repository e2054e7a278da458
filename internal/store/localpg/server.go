// Package localpg runs a private Postgres from the programs installed on this
// machine. It listens on a Unix socket only, and its data is never deleted.
package localpg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"
)

const (
	firstRestartDelay = 100 * time.Millisecond
	maxRestartDelay   = 5 * time.Second
)

// Options configure Start.
type Options struct {
	// Dir is created if need be. Postgres keeps its files in Dir/postgres.
	Dir string
	// Logger receives Postgres's own log too. It may be nil.
	Logger *zap.Logger
	// Settings override Postgres parameters, except for where it listens.
	Settings map[string]string
}

// Server is a running Postgres, which is restarted if it dies.
type Server struct {
	folder         *dataFolder
	stopRestarting context.CancelFunc
	abort          context.CancelFunc
	stopped        chan struct{}
	err            error // Set before stopped is closed.
}

// DefaultDir returns the user's data folder for loopwatch. Root gets a system
// folder, which the unprivileged user that runs Postgres can reach.
func DefaultDir() (string, error) {
	if os.Geteuid() == 0 {
		return "/var/lib/loopwatch", nil
	}
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "loopwatch"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("find a data folder: %w", err)
	}
	if runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library", "Application Support", "loopwatch"), nil
	}
	return filepath.Join(home, ".local", "share", "loopwatch"), nil
}

// Start returns once Postgres accepts connections. The context bounds the
// start alone: Postgres runs until Stop, so that the caller can drain first.
func Start(ctx context.Context, opts Options) (*Server, error) {
	d, err := openDataFolder(ctx, opts)
	if err != nil {
		return nil, err
	}
	p, err := d.launch(ctx)
	if err != nil {
		return nil, errors.Join(err, d.close())
	}
	d.log.Info("private Postgres started", zap.String("dir", d.dataDir), zap.Int("version", d.programs.major))

	running, stopRestarting := context.WithCancel(context.Background())
	stopping, abort := context.WithCancel(context.Background())
	s := &Server{folder: d, stopRestarting: stopRestarting, abort: abort, stopped: make(chan struct{})}
	go func() {
		defer close(s.stopped)
		if last := s.supervise(running, p); last != nil {
			s.err = last.stop(stopping)
		}
		s.err = errors.Join(s.err, d.close())
	}()
	return s, nil
}

// URL is the connection string. It holds no secret and outlasts restarts.
func (s *Server) URL() string { return s.folder.url() }

// Stop shuts Postgres down and frees the folder. If the context ends first,
// Postgres quits without a checkpoint and recovers at its next start.
// Stop may be called more than once.
func (s *Server) Stop(ctx context.Context) error {
	s.stopRestarting()
	defer context.AfterFunc(ctx, s.abort)()
	<-s.stopped
	return s.err
}

// supervise keeps Postgres running until ctx ends, and returns the process
// that is running then, if any.
func (s *Server) supervise(ctx context.Context, p *postmaster) *postmaster {
	for p != nil {
		select {
		case <-ctx.Done():
			return p
		case <-p.exited:
			s.folder.log.Error("private Postgres exited; restarting it", zap.Error(p.failure()))
			p = s.restart(ctx)
		}
	}
	return nil
}

// restart tries until Postgres runs again. It returns nil if ctx ends first.
func (s *Server) restart(ctx context.Context) *postmaster {
	if pause(ctx, firstRestartDelay) != nil {
		return nil
	}
	p, err := backoff.Retry(ctx, func() (*postmaster, error) { return s.folder.launch(ctx) },
		backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: 2 * firstRestartDelay, Multiplier: 2, MaxInterval: maxRestartDelay}),
		backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) {
			s.folder.log.Error("private Postgres did not restart", zap.Error(err))
		}))
	if err == nil {
		s.folder.log.Info("private Postgres restarted")
	}
	return p
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
