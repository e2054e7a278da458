package worker

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func wantLockError(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, store.ErrLocked) {
		t.Errorf("got %v", err)
	}
}

func TestLockedRowsHoldUpOnlyTheirOwnNames(t *testing.T) {
	t.Parallel()
	for _, table := range []string{"ledgers", "objects", "incidents"} {
		t.Run(table, func(t *testing.T) {
			t.Parallel()
			const trees = 3 // Of quince's name, so that the locked and the free cluster share a shard.
			r, free := newFixture(t), clusterInSameShard()
			conflict := func(at time.Duration) {
				for _, cluster := range []string{"c", free} {
					r.send(t, cluster, inNamespaces(trees, "Tree", func(pod *logtest.Pod, o logtest.Object) { pod.Conflict(at, o) }))
				}
			}
			counts := func() []int64 { return []int64{r.counters(t, "c").Conflicts, r.counters(t, free).Conflicts} }
			conflict(0)
			r.at(t, time.Second, "c")

			release := r.hold(t, `SELECT FROM `+table+` WHERE cluster = 'c' FOR UPDATE`)
			conflict(time.Second)
			r.sweepOnce(t)
			logtest.Expect(t, []int64{trees, 2 * trees}, counts())
			logtest.Expect(t, 1, r.number(t, `SELECT count(*) FROM inbox WHERE slow`))
			conflict(2 * time.Second)
			_, err := r.newSweeper().sweep(r.ctx, nil)
			if wantLockError(t, err); errors.As(err, new(*pgconn.PgError)) {
				t.Errorf("the slow name waited for the lock: %v", err)
			}
			logtest.Expect(t, []int64{trees, 3 * trees}, counts())

			release()
			r.at(t, 3*time.Second, "c")
			logtest.Expect(t, []int64{3 * trees, 3 * trees}, counts())
		})
	}
}

func TestALockedTableMakesNoNameSlow(t *testing.T) {
	t.Parallel()
	for _, lock := range []string{`LOCK TABLE objects IN SHARE MODE`, `LOCK TABLE problems`} {
		r := newFixture(t)
		release := r.hold(t, lock)
		r.send(t, "c", bothPass(0))
		_, err := r.newSweeper().sweep(r.ctx, nil)
		wantLockError(t, err)
		logtest.Expect(t, 0, r.number(t, `SELECT count(*) FROM inbox WHERE slow`))
		release()
		logtest.Expect(t, "map[quince:1 sloe:1]", passesByName(r.at(t, mins, "c")))
	}
}

func TestEverySlowNameGetsATurn(t *testing.T) {
	t.Parallel()
	const names = 300
	r, listed := newFixture(t), map[model.ID]bool{}
	r.exec(t, fmt.Sprint(`INSERT INTO inbox (shard, family, cluster, arrived, slow, batch) SELECT 0, n, 'c', now(), true, '' FROM generate_series(1, `, names, `) n`))
	for range 20 { // A name is left out of all of these once in 10^14 runs.
		work, err := r.Waiting(r.ctx)
		must(t, err)
		for _, name := range work.SlowNames {
			listed[name] = true
		}
	}
	logtest.Expect(t, names, len(listed))
}

// whenAwaited calls release once some transaction waits for a lock.
func (r *fixture) whenAwaited(release func()) {
	defer release()
	for awaited := false; !awaited; {
		if r.pool.QueryRow(r.ctx, `SELECT EXISTS (SELECT FROM pg_stat_activity
			WHERE datname = current_database() AND wait_event_type = 'Lock')`).Scan(&awaited) != nil {
			return
		}
	}
}

func TestRetriesGoOnWhenRetentionTakesTheShardBetweenThem(t *testing.T) {
	t.Parallel()
	r, shard := newFixture(t), int16(history.NameID("c", quince.Name)%store.ShardCount)
	r.exec(t, timeOutOnQuince)
	r.send(t, "c", bothPass(0))
	takeShard := sync.OnceFunc(func() {
		go r.whenAwaited(r.hold(t, fmt.Sprint(`SELECT FROM shards WHERE shard = `, shard, ` FOR UPDATE`)))
	})
	r.countLimits = func(hits limit.Hits) {
		if hits["round"] > 0 {
			takeShard()
		}
	}
	r.sweepOnce(t)
	logtest.Expect(t, true, r.number(t, `SELECT count(*) FROM inbox WHERE slow`) > 0)
}
