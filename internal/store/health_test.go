package store

import (
	"errors"
	"testing"

	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

func open(t testing.TB) *Store {
	t.Helper()
	s, err := Open(t.Context(), Options{URL: pgtest.URL(t)})
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func TestAFullPoolIsNotAStall(t *testing.T) {
	t.Parallel()
	s := open(t)
	for range s.pool.Config().MaxConns {
		conn, err := s.pool.Acquire(t.Context())
		must(t, err)
		defer conn.Release()
	}
	must(t, s.Ping(t.Context()))
}

func TestAStallEndsAtTheNextProbe(t *testing.T) {
	t.Parallel()
	s := open(t)
	batch := logtest.Parse(t, logtest.Fleet(1, 1).Body())
	s.health.stop()
	s.health.setStalled(true)
	if err := s.Append(t.Context(), "c", batch); !errors.Is(err, ErrStalled) {
		t.Errorf("got %v", err)
	}
	must(t, s.health.check(t.Context()))
	s.health.disconnect(t.Context())
	must(t, s.Append(t.Context(), "c", batch))
}

func TestAFullDiskFailsPingsUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	s, ctx := open(t), t.Context()
	batch := logtest.Parse(t, logtest.Fleet(1, 1).Body())
	// A sequence counts the attempts, since no rollback undoes it.
	onInsert := func(action string) {
		t.Helper()
		_, err := s.pool.Exec(ctx, `
			CREATE SEQUENCE IF NOT EXISTS attempts;
			CREATE OR REPLACE FUNCTION disk() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('attempts'); `+action+`; END $$;
			DROP TRIGGER IF EXISTS disk ON inbox;
			CREATE TRIGGER disk BEFORE INSERT ON inbox EXECUTE FUNCTION disk()`)
		must(t, err)
	}
	for _, step := range []struct {
		action string
		ready  bool
	}{{"RAISE data_exception", true}, {"RAISE disk_full", false}} {
		onInsert(step.action)
		if s.Append(ctx, "c", batch) == nil {
			t.Fatalf("%s: the write succeeded", step.action)
		}
		for range 2 {
			if err := s.Ping(ctx); (err == nil) != step.ready {
				t.Errorf("%s: Ping = %v", step.action, err)
			}
		}
	}
	onInsert("RETURN NULL")
	for range 3 {
		must(t, s.Ping(ctx))
	}
	var attempts, rows int
	must(t, s.pool.QueryRow(ctx, `SELECT last_value, (SELECT count(*) FROM inbox) FROM attempts`).Scan(&attempts, &rows))
	if attempts != 5 || rows != 0 {
		t.Errorf("got %d attempts and %d rows, want two writes, three trials and no row", attempts, rows)
	}
}

func TestCloseDoesNotWaitForAQueryThatNeverEnds(t *testing.T) {
	t.Parallel()
	s := open(t)
	conn, err := s.pool.Acquire(t.Context())
	must(t, err)
	defer conn.Release()
	s.Close()
	if err := s.pool.Ping(t.Context()); err == nil {
		t.Error("the pool is still open")
	}
}
