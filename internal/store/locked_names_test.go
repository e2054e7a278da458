package store

import (
	"math"
	"testing"

	"github.com/loopwatch/loopwatch/internal/model"
)

func TestLookingForLocksReadsOnlyTheRowsOfItsHistories(t *testing.T) {
	t.Parallel()
	s, ctx := open(t), t.Context()
	if _, err := s.pool.Exec(ctx, `
		INSERT INTO ledgers (id, family, shard, arrived, compact, cluster, ledger)
		SELECT n, n, n % 16, now(), false, 'c', '' FROM generate_series(1, 5000) n;
		INSERT INTO objects (id, ledger, cluster, name, reconciles, conflicts, failures, heat, first_seen, last_seen)
		SELECT n, n, 'c', n, 1, 0, 0, 0, 0, 0 FROM generate_series(1, 5000) n`); err != nil {
		t.Fatal(err)
	}
	var ids []model.ID
	for id := model.ID(ShardCount); id < 5000; id += 10 * ShardCount {
		ids = append(ids, id)
	}
	var fetched int
	if err := s.InShards(ctx, Claim{Shards: []int16{0}, ExpectLocks: true}, func(tx *ShardTx) error {
		if err := tx.LoadHistories(ctx, ids, math.MaxInt); err != nil {
			return err
		}
		return tx.tx.QueryRow(ctx, `SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relid = 'objects'::regclass`).Scan(&fetched)
	}); err != nil {
		t.Fatal(err)
	}
	if fetched < len(ids) || fetched > 3*len(ids) {
		t.Errorf("it read %d objects for %d histories", fetched, len(ids))
	}
}
