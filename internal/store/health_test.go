package store

import (
	"errors"
	"testing"

	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

func open(t *testing.T) *Store {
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
