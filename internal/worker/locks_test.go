package worker

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/loopwatch/loopwatch/internal/config"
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

// sweepPastLocks sweeps once, and wants to hear that some names are locked and all else was done.
func (r *fixture) sweepPastLocks(t *testing.T) {
	t.Helper()
	_, err := r.newSweeper().sweep(r.ctx, nil)
	if wantLockError(t, err); !errors.Is(err, errSomeNames) || errors.As(err, new(*pgconn.PgError)) {
		t.Errorf("a round failed: %v", err)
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
			for n := range int64(2) {
				conflict(time.Duration(1+n) * time.Second)
				r.sweepPastLocks(t)
				logtest.Expect(t, []int64{trees, (2 + n) * trees}, counts())
			}
			const waiting = `SELECT sum(id) FROM inbox`
			before := r.number(t, waiting)
			r.sweepPastLocks(t)
			logtest.Expect(t, before, r.number(t, waiting)) // What waits is not written again.
			release()
			r.sweepOnce(t)
			logtest.Expect(t, []int64{3 * trees, 3 * trees}, counts())
		})
	}
}

func TestLockedRowsThatOnlyLateLinesChangeHoldUpNoOtherName(t *testing.T) {
	t.Parallel()
	crash := func(at time.Duration) []byte {
		return written(func(pod *logtest.Pod) {
			pod.Succeed(at, quince)
			pod.Raw(at+time.Second, "fatal error: concurrent map writes")
		})
	}
	for name, c := range map[string]struct {
		first, late []byte
		lock        string
	}{
		"a segment":      {loopLog(3 * mins).Body(), bothPass(time.Second + time.Millisecond), `SELECT FROM segments FOR UPDATE`},
		"an ended fault": {crash(0), crash(30 * time.Second), `SELECT FROM incidents WHERE current_severity = 0 FOR UPDATE`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newFixture(t)
			r.send(t, "c", c.first)
			r.at(t, 3*mins, "c")
			r.at(t, 5*time.Hour, "c")
			r.hold(t, c.lock)
			r.send(t, "c", c.late)
			r.send(t, "free", logtest.Fleet(200, 200).Body())
			r.sweepPastLocks(t)
			logtest.Expect(t, 200, r.counters(t, "free").Reconciles)
		})
	}
}

func TestALockedRowAndADamagedHistoryTogetherHoldUpNoOtherName(t *testing.T) {
	t.Parallel()
	neighbour := clusterInSameShard()
	for _, c := range []struct{ damaged, locked string }{{"c", "ledgers"}, {"c", "objects"}, {neighbour, "ledgers"}} {
		r := newFixture(t)
		r.offset.Store(int64(3 * mins))
		for _, cluster := range []string{"c", neighbour} {
			r.send(t, cluster, loopLog(3*mins).Body())
		}
		r.at(t, 3*mins, "c")
		r.exec(t, `UPDATE ledgers SET ledger = substr(ledger, 1, 40) WHERE cluster = '`+c.damaged+`'`)
		release := r.hold(t, `SELECT FROM `+c.locked+` WHERE cluster = 'c' FOR UPDATE`)
		r.offset.Store(int64(time.Hour)) // Both loops are due to end.
		r.send(t, "free", logtest.Fleet(200, 200).Body())
		r.sweepPastLocks(t)
		logtest.Expect(t, 200, r.counters(t, "free").Reconciles)

		release()
		r.at(t, time.Hour, "c")
		r.wantAside(t, "incident ledger object segment")
		logtest.Expect(t, 0, r.number(t, `SELECT count(*) FROM incidents WHERE current_severity > 0`))
	}
}

func TestLockedNamesGoOnTogetherOnceTheirLocksEnd(t *testing.T) {
	t.Parallel()
	const names = 300
	r := newFixture(t)
	passOnEach := func(at time.Duration) {
		r.send(t, "c", written(func(pod *logtest.Pod) {
			for i := range names {
				pod.Begin(at, logtest.Object{Kind: "Tree", Namespace: "north", Name: fmt.Sprint("sapling-", i)})
			}
		}))
	}
	passOnEach(0)
	r.at(t, time.Hour, "c")
	release := r.hold(t, `SELECT FROM objects FOR UPDATE`)
	passOnEach(time.Hour)
	r.sweepPastLocks(t)
	release()
	r.sweepOnce(t)
	logtest.Expect(t, 2*names, r.counters(t, "c").Reconciles)
	if rounds := r.number(t, `SELECT count(DISTINCT xmin::text) FROM ledgers`); rounds > store.ShardCount {
		t.Errorf("it took %d rounds", rounds)
	}
}

func TestARoundAfterALockTakesItsRowsBeforeAnotherClientCan(t *testing.T) {
	t.Parallel()
	r, neighbour := newFixture(t), clusterInSameShard()
	for _, cluster := range []string{"c", neighbour} {
		r.send(t, cluster, written(func(pod *logtest.Pod) { pod.Conflict(0, quince) }))
	}
	r.at(t, mins, "c")
	r.hold(t, `SELECT FROM objects WHERE cluster = 'c' FOR UPDATE`)
	r.send(t, "c", written(func(pod *logtest.Pod) { pod.Conflict(time.Hour, quince) }))
	r.sweepPastLocks(t)

	name := history.NameID(neighbour, quince.Name)
	must(t, r.inShards(r.ctx, store.Claim{Shards: []int16{int16(name % store.ShardCount)}}, func(ctx context.Context, tx *store.ShardTx) error {
		must(t, tx.LoadHistories(ctx, []model.ID{history.ID(neighbour, model.Key{Namespace: model.Stated(quince.Namespace), Name: quince.Name})}, math.MaxInt))
		logtest.Expect(t, 0, r.number(t, `SELECT count(*) FROM (SELECT FROM incidents WHERE cluster <> 'c' FOR UPDATE SKIP LOCKED) AS free`))
		return nil
	}))
}

// wide stores quince's name in three namespaces, and returns what counts the objects that have ever been locked.
func (r *fixture) wide(t *testing.T) (everLocked func() int64) {
	t.Helper()
	r.send(t, "c", inNamespaces(3, "Tree", func(pod *logtest.Pod, o logtest.Object) { pod.Begin(0, o) }))
	r.at(t, time.Hour, "c")
	r.exec(t, `UPDATE objects SET name = name`) // A new row has no xmax.
	return func() int64 { return r.number(t, `SELECT count(*) FROM objects WHERE xmax <> 0`) }
}

func passOnFirstPlot(at time.Duration) []byte {
	return inNamespaces(1, "Tree", func(pod *logtest.Pod, o logtest.Object) { pod.Begin(at, o) })
}

func TestALockMakesARoundTryOnlyTheHistoriesThatItNeeds(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	everLocked := r.wide(t)
	r.hold(t, `SELECT FROM objects WHERE namespace = 'plot-0' FOR UPDATE`)
	r.send(t, "c", passOnFirstPlot(time.Hour))
	r.sweepPastLocks(t)
	r.sweepPastLocks(t)
	logtest.Expect(t, 1, everLocked())
}

func TestWaitingForASlowNameMakesNoRoundTryItsRows(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	everLocked := r.wide(t)
	for _, at := range []time.Duration{time.Hour, time.Hour + mins} { // The second waits for the first.
		r.send(t, "c", passOnFirstPlot(at))
		r.makeQuinceSlow(t)
	}
	r.at(t, 2*time.Hour, "c")
	logtest.Expect(t, []int64{5, 0}, []int64{r.counters(t, "c").Reconciles, everLocked()})
}

func TestALineWithNoNamespaceWaitsForTheLockedObjectThatItJoins(t *testing.T) {
	t.Parallel()
	for _, damaged := range []bool{false, true} {
		r := newFixture(t)
		r.send(t, "c", written(func(pod *logtest.Pod) { pod.Succeed(0, quince) }))
		r.at(t, time.Hour, "c")
		if damaged {
			r.exec(t, `UPDATE ledgers SET ledger = substr(ledger, 1, 40)`)
		}
		release := r.hold(t, `SELECT FROM objects FOR UPDATE`)
		r.send(t, "c", written(func(pod *logtest.Pod) { pod.BareConflict(time.Hour, quince) }))
		r.send(t, "free", logtest.Fleet(200, 200).Body())
		r.sweepPastLocks(t)
		logtest.Expect(t, []int64{0, 200}, []int64{r.counters(t, "c").Conflicts, r.counters(t, "free").Reconciles})
		release()
		r.sweepOnce(t)
		objects := r.at(t, time.Hour, "c").Objects
		if len(objects) != 1 || objects[0].Conflicts != 1 || objects[0].Namespace.Known == damaged {
			t.Errorf("damaged %t: got %+v", damaged, objects)
		}
	}
}

// makeQuinceSlow queues what waits in quince's shard as slow.
func (r *fixture) makeQuinceSlow(t *testing.T) {
	t.Helper()
	claim := store.Claim{Shards: []int16{int16(history.NameID("c", quince.Name) % store.ShardCount), store.Unsorted}}
	_, err := r.newSweeper().round(r.ctx, make(chan struct{}, 1), claim, r.fullRound, r.queueAllAsSlow)
	must(t, err)
}

func TestASlowNameThatIsLockedWaitsLikeAnyOther(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.send(t, "c", bothPass(0))
	r.at(t, mins, "c")
	r.send(t, "c", bothPass(mins))
	r.makeQuinceSlow(t)

	release := r.hold(t, `SELECT FROM objects WHERE name = 'quince' FOR UPDATE`)
	r.sweepPastLocks(t)
	logtest.Expect(t, []int64{1, 2, 0}, []int64{r.passes(t, "quince"), r.passes(t, "sloe"), r.number(t, `SELECT count(*) FROM inbox WHERE slow`)})
	release()
	logtest.Expect(t, "map[quince:2 sloe:2]", passesByName(r.at(t, mins, "c")))
}

func TestALockedHistoryKeepsANewConfigurationFromNoOther(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	for _, cluster := range []string{"c", clusterInSameShard(), "east", "west"} {
		r.send(t, cluster, written(stall))
	}
	r.at(t, time.Hour, "c")
	open := func() int64 {
		r.at(t, time.Hour, "c")
		return r.number(t, `SELECT count(*) FROM incidents`)
	}
	settings, err := config.Parse([]byte("ignore: [{type: stalled}]"))
	must(t, err)
	r.Worker = New(r.Store, Options{Rules: settings.Rules})
	watch := r.WatchConfig(store.Replica{Name: "a", Digest: settings.Digest})

	release := r.hold(t, `SELECT FROM ledgers WHERE cluster = 'c' FOR UPDATE`)
	wantLockError(t, watch.Check(r.ctx))
	logtest.Expect(t, 1, open())
	release()
	must(t, watch.Check(r.ctx))
	logtest.Expect(t, 0, open())
}

func TestRetentionSkipsALockedIncident(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.send(t, "c", inNamespaces(3, "Tree", func(pod *logtest.Pod, o logtest.Object) { pod.Conflict(0, o) }))
	r.at(t, time.Hour, "c")
	r.hold(t, `SELECT FROM incidents WHERE namespace = 'plot-1' FOR UPDATE`)
	logtest.Expect(t, 1, len(r.expireAt(t, 40*day).Incidents))
}

func TestALockedTableIsBlamedOnNoName(t *testing.T) {
	t.Parallel()
	for _, lock := range []string{`LOCK TABLE objects IN SHARE MODE`, `LOCK TABLE problems`} {
		r := newFixture(t)
		release := r.hold(t, lock)
		r.send(t, "c", bothPass(0))
		_, err := r.newSweeper().sweep(r.ctx, nil)
		wantLockError(t, err)
		logtest.Expect(t, false, errors.Is(err, errSomeNames))
		logtest.Expect(t, 0, r.number(t, `SELECT count(*) FROM inbox WHERE family IS NOT NULL`))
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
