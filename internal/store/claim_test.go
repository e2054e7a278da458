package store

import (
	"context"
	"errors"
	"testing"
)

// expiring is a context whose deadline passes when it is cancelled.
type expiring struct{ context.Context }

func (c expiring) Err() error {
	if c.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

func TestAClaimThatTimesOutCanBeTakenAgainAtOnce(t *testing.T) {
	t.Parallel()
	s, claim := open(t), Claim{Shards: []int16{3}}
	ctx, expire := context.WithCancel(t.Context())
	go func() {
		defer expire()
		for stuck := false; !stuck; {
			if s.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep')`).Scan(&stuck) != nil {
				return
			}
		}
	}()
	err := s.InShards(expiring{ctx}, claim, func(tx *ShardTx) error {
		// Postgres is slow to give this statement up, as it is when busy.
		_, err := tx.tx.Exec(expiring{ctx}, `DO $$ BEGIN PERFORM pg_sleep(60); EXCEPTION WHEN query_canceled THEN PERFORM pg_sleep(0.2); RAISE; END $$`)
		return err
	})
	if err == nil {
		t.Fatal("it did not time out")
	}
	errTaken := errors.New("taken")
	if err := s.InShards(t.Context(), claim, func(*ShardTx) error { return errTaken }); !errors.Is(err, errTaken) {
		t.Errorf("the shard was not free: %v", err)
	}
}
