package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
)

func TestOnlyAnUnreachableDatabaseIsCalledThat(t *testing.T) {
	t.Parallel()
	s := open(t)
	run := func(ctx context.Context, sql string, into ...any) error {
		return s.pool.QueryRow(ctx, sql).Scan(into...)
	}
	connect := func(change func(*pgx.ConnConfig)) error {
		config := s.pool.Config().ConnConfig
		change(config)
		_, err := pgx.ConnectConfig(t.Context(), config)
		return err
	}
	expired, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	for name, test := range map[string]struct {
		err  error
		want Failure
	}{
		"nothing listens":       {connect(func(c *pgx.ConnConfig) { c.Host, c.Fallbacks = t.TempDir(), nil }), Unreachable},
		"the session is ended":  {run(t.Context(), `SELECT pg_terminate_backend(pg_backend_pid())`, nil), Unreachable},
		"it is stalled":         {ErrStalled, Unreachable},
		"no such user":          {connect(func(c *pgx.ConnConfig) { c.User = "stranger" }), Refused},
		"no such table":         {run(t.Context(), `SELECT FROM absent`), Refused},
		"the deadline passes":   {run(expired, `SELECT 1`, nil), TimedOut},
		"Postgres cancels it":   {run(t.Context(), `SELECT pg_cancel_backend(pg_backend_pid()), pg_sleep(60)`, nil, nil), TimedOut},
		"JSON of another shape": {run(t.Context(), `SELECT '[]'::json`, new(model.Incident)), Damaged},
		"a history cut short":   {history.Damaged(1, io.ErrUnexpectedEOF), Damaged},
		"anything else":         {errors.New("a bug"), Unexpected},
	} {
		if got := FailureOf(fmt.Errorf("read: %w", test.err)); got != test.want {
			t.Errorf("%s: got %d for %v, want %d", name, got, test.err, test.want)
		}
	}
}
