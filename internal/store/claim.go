package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// ShardCount is how many shards the keys are spread over.
	ShardCount = 16
	// Unsorted is one more shard, which has no keys. Its rows in the inbox are whole small requests,
	// since a row for each shard would cost several times as much.
	Unsorted int16 = ShardCount
)

func shardOf(name model.ID) int16 { return int16(name % ShardCount) }

// Claim asks for the locks on some shards, or else on one slow name.
type Claim struct {
	Shards []int16
	// SlowName is a name that [ShardTx.Requeue] has taken out of its shard.
	SlowName model.ID
	// Wait chooses to wait for a shard that another worker holds, instead of skipping it.
	Wait bool
	// ExpectLocks chooses to try the rows of each history before reading it. That is done anyway in a
	// shard that has a locked name.
	ExpectLocks bool
	// ArrivalStep is what the arrival times of saved histories are rounded up to, so that most
	// updates leave the index on that column alone.
	ArrivalStep time.Duration
}

func (c Claim) String() string {
	if c.SlowName != 0 {
		return fmt.Sprint("slow name ", int64(c.SlowName))
	}
	return fmt.Sprint("shards ", c.Shards)
}

func (c Claim) onlyShard() int16 {
	if c.SlowName != 0 {
		return shardOf(c.SlowName)
	}
	return c.Shards[0]
}

// held is what a transaction has claimed.
type held struct {
	// claim leaves out the shards that were skipped.
	claim Claim
	// leftAlone has the slow names of other transactions and the locked names, in order.
	leftAlone  []int64
	foundLocks bool
	now        model.Time
	maxObjects int64
	// waitingSince is when the oldest row that was taken from the inbox had arrived, by cluster.
	waitingSince map[string]time.Time
}

// Holds reports whether the transaction has a name's shard, or else the name itself.
func (h *held) Holds(name model.ID) bool {
	return name == h.claim.SlowName || slices.Contains(h.claim.Shards, shardOf(name))
}

// preferIndexes keeps the plans fast while tables grow faster than their statistics. Only a plain
// index scan learns to skip the inbox's deleted rows before a vacuum. The few scans that have no
// index then look costly, so it also turns off JIT compilation.
const preferIndexes = `set_config('enable_seqscan', 'off', true) || set_config('enable_bitmapscan', 'off', true) || set_config('jit', 'off', true)`

// InShards runs work in a transaction that holds what it can get of a claim, and commits it if work
// returns nil. If it gets nothing, it returns nil without calling work. If ctx times out, it returns
// once Postgres has released the claim, so that the next try does not take it for another worker's.
func (s *Store) InShards(ctx context.Context, claim Claim, work func(*ShardTx) error) error {
	lock := "FOR UPDATE SKIP LOCKED"
	if claim.Wait {
		lock = "FOR UPDATE"
	}
	ticket := rand.Int32()
	err := s.transact(ctx, func(tx pgx.Tx) error {
		h := &held{claim: claim, maxObjects: s.maxObjects, waitingSince: map[string]time.Time{}}
		var schema int
		var hasName bool
		if err := tx.QueryRow(ctx, `
			SELECT `+idleTimeout+` || `+preferIndexes+`, pg_try_advisory_xact_lock_shared(0, $3), (SELECT max(version) FROM schema_versions),
				ARRAY(SELECT shard FROM shards WHERE shard = ANY ($1) ORDER BY shard `+lock+`),
				CASE WHEN $2::bigint = 0 THEN false ELSE pg_try_advisory_xact_lock($2) END`, claim.Shards, int64(claim.SlowName), ticket,
		).Scan(nil, nil, &schema, &h.claim.Shards, &hasName); err != nil {
			return fmt.Errorf("claim it: %w", err)
		}
		if len(h.claim.Shards) == 0 && !hasName {
			return nil
		}
		if schema > s.schema {
			// The work is left to the newer replicas. This one would take their blobs for damage.
			return s.newerSchema(schema)
		}
		// This is a statement of its own, so that it sees what the shards' last holders committed.
		var wereLocked []model.ID
		if err := tx.QueryRow(ctx, `
			SELECT `+lockTimeout+`, ARRAY(SELECT DISTINCT family FROM inbox WHERE slow AND family <> $2 ORDER BY 1),
				ARRAY(SELECT locked_ledger FROM inbox WHERE shard = ANY ($1) AND locked_ledger IS NOT NULL)`,
			h.claim.Shards, int64(claim.SlowName),
		).Scan(nil, &h.leftAlone, &wereLocked); err != nil {
			return fmt.Errorf("list the slow and the locked names: %w", err)
		}
		h.now, h.claim.ExpectLocks = model.At(s.now()), claim.ExpectLocks || len(wereLocked) > 0
		t := newShardTx(tx, h)
		if _, err := t.tryHistories(ctx, wereLocked); err != nil {
			return err
		}
		return work(t)
	})
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		s.awaitEnd(ctx, ticket)
	}
	return err
}

// awaitEnd waits for the transaction that holds a ticket's lock. pgx cancels a statement in the
// background, and does not wait for that.
func (s *Store) awaitEnd(ctx context.Context, ticket int32) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
	defer cancel()
	_, _ = s.pool.Exec(ctx, `SELECT pg_advisory_xact_lock(0, $1)`, ticket) // The caller has an error to report already.
}
