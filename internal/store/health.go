package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"go.uber.org/zap"
)

const (
	probeInterval = 500 * time.Millisecond
	probeTimeout  = 2 * time.Second
)

// ErrStalled is the error of every write from a time-out until Postgres answers again.
var ErrStalled = errors.New("the database does not answer")

// health probes Postgres, so that requests fail at once while it is stalled instead of each waiting
// for its own time-out. A stopped Postgres refuses connections, but a pooler in front of it may
// hold queries without answering. The probes have their own connection, so a full pool does not
// look like a stall.
type health struct {
	pool   *pgxpool.Pool
	logger *zap.Logger
	pings  chan chan error
	writes atomic.Int64
	stop   func()
	// refused is the latest write that Postgres had no means to store, until a trial shows that it has.
	refused atomic.Pointer[statement]

	// Only the goroutine that runs the probes uses these. aliveAt is when a probe or a write last
	// succeeded, and aliveWrites is the count of writes at that time.
	conn        *pgx.Conn
	aliveAt     time.Time
	aliveWrites int64

	mu sync.Mutex
	// answering is cancelled when a stall begins, and replaced when it ends.
	answering context.Context
	stall     context.CancelFunc
}

func startProbes(ctx context.Context, pool *pgxpool.Pool, logger *zap.Logger) *health {
	h := &health{pool: pool, logger: logger, pings: make(chan chan error), aliveAt: time.Now()}
	h.answering, h.stall = context.WithCancel(context.Background())
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { h.run(ctx) })
	h.stop = func() { cancel(); running.Wait() }
	return h
}

func (h *health) run(ctx context.Context) {
	defer h.disconnect(ctx)
	for {
		select {
		case <-ctx.Done():
			return
		case answer := <-h.pings:
			err := h.check(ctx)
			if err == nil {
				err = h.retryRefused(ctx)
			}
			answer <- err
		case <-time.After(probeInterval):
			_ = h.check(ctx) // Requests report their own errors.
		}
	}
}

func (h *health) check(ctx context.Context) error {
	writes, wasConnected := h.writes.Load(), h.conn != nil
	err := h.probe(ctx)
	if wasConnected && h.conn == nil && !timedOut(err) && ctx.Err() == nil {
		h.pool.Reset() // What ended this connection has probably ended the pool's.
		err = h.probe(ctx)
	}
	if ctx.Err() == nil {
		// A database that commits is busy, not stalled.
		h.setStalled(timedOut(err) && h.writes.Load() == writes)
		h.abandonHeldWork(err)
	}
	return err
}

// abandonHeldWork cancels the work in progress once probes have failed for a while and nothing has
// committed. New work is still tried, since Postgres may be refusing only the probe.
func (h *health) abandonHeldWork(probeErr error) {
	if writes := h.writes.Load(); probeErr == nil || writes != h.aliveWrites {
		h.aliveAt, h.aliveWrites = time.Now(), writes
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.aliveAt) > probeTimeout && h.answering.Err() == nil {
		h.stall()
		h.answering, h.stall = context.WithCancel(context.Background())
		h.aliveAt = time.Now()
	}
}

func (h *health) probe(ctx context.Context) error {
	if h.conn == nil {
		conn, err := pgx.ConnectConfig(ctx, h.pool.Config().ConnConfig)
		if err != nil {
			return fmt.Errorf("reach Postgres: %w", err)
		}
		h.conn = conn
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var readOnly bool
	if err := h.conn.QueryRow(ctx, `SELECT current_setting('transaction_read_only')::boolean`).Scan(&readOnly); err != nil {
		h.disconnect(ctx)
		return fmt.Errorf("reach Postgres: %w", err)
	}
	if readOnly {
		h.disconnect(ctx) // After a switchover, the address may lead to the new primary.
		return errors.New("the database is read-only")
	}
	return nil
}

func (h *health) disconnect(ctx context.Context) {
	if h.conn != nil {
		_ = h.conn.Close(ctx) // The socket is closed whatever it returns.
		h.conn = nil
	}
}

func timedOut(err error) bool { return pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded) }

func (h *health) setStalled(stalled bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch was := h.answering.Err() != nil; {
	case stalled && !was:
		h.logger.Error("the database does not answer; logs are refused until it does")
		h.stall()
	case was && !stalled:
		h.logger.Info("the database is no longer stalled")
		h.answering, h.stall = context.WithCancel(context.Background())
	}
}

// guard runs work unless the database is stalled, and cancels it if a stall begins.
func (h *health) guard(ctx context.Context, work func(context.Context) error) error {
	h.mu.Lock()
	answering := h.answering
	h.mu.Unlock()
	if answering.Err() != nil {
		return ErrStalled
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(answering, cancel)()
	err := work(ctx)
	if err != nil && answering.Err() != nil {
		return ErrStalled
	}
	return err
}

// durably is a condition that makes its transaction wait for the disk even where the
// server's default does not. It leaves a stricter setting alone.
const durably = `set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), true) <> ''`

// write runs a statement that a request waits for. It may keep args.
func (s *Store) write(ctx context.Context, sql string, args ...any) error {
	began := time.Now()
	err := s.health.guard(ctx, func(ctx context.Context) error {
		_, err := s.pool.Exec(ctx, sql, args...)
		return err
	})
	switch {
	case err == nil:
		s.health.writes.Add(1)
	case timedOut(err) && time.Since(began) > probeTimeout:
		s.health.setStalled(true)
	case cannotStore(err):
		s.health.refused.Store(&statement{sql, args})
	}
	return err
}

// Ping reports whether the database can take writes.
func (s *Store) Ping(ctx context.Context) error {
	return s.health.guard(ctx, func(ctx context.Context) error {
		answer := make(chan error, 1)
		for pings := s.health.pings; ; pings = nil {
			select {
			case pings <- answer:
			case err := <-answer:
				return err
			case <-ctx.Done():
				return fmt.Errorf("reach Postgres: %w", ctx.Err())
			}
		}
	})
}
