package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

type fakeArrivals struct {
	appended chan struct{}
	bytes    atomic.Int64
}

func (f *fakeArrivals) Appended() <-chan struct{} { return f.appended }
func (f *fakeArrivals) AppendedBytes() int64      { return f.bytes.Load() }

func TestTheWorkerRestsUntilLogsPause(t *testing.T) {
	const often, flush = 100 * time.Millisecond, time.Second
	for _, c := range []struct {
		bytes                       int64
		pause, every, logsFor, want time.Duration
	}{
		{0, quietPause, often, 0, pollInterval},
		{100, quietPause, often, time.Second, time.Second + quietPause},
		{100, quietPause, often, time.Minute, quietRest},
		{loadedBytes, quietPause, often, time.Minute, loadedRest},
		{0, loadedPause, flush, 0, loadedPause},
		{loadedBytes, loadedPause, flush, flush, flush + loadedPause},
		{loadedBytes, loadedPause, flush, time.Minute, loadedRest},
	} {
		synctest.Test(t, func(t *testing.T) {
			began, logs := time.Now(), &fakeArrivals{appended: make(chan struct{}, 1)}
			for at := c.every; at <= min(c.logsFor, c.want); at += c.every {
				defer time.AfterFunc(at, func() { logs.bytes.Add(c.bytes); logs.appended <- struct{}{} }).Stop()
			}
			rest(t.Context(), began, c.pause, logs)
			logtest.Expect(t, c.want, time.Since(began))
		})
	}
}

func TestOnlyAServerUnderLoadWaitsForALongPause(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	s := r.newSweeper()
	for _, c := range []struct {
		body []byte
		want time.Duration
	}{{bothPass(0), quietPause}, {logtest.Fleet(500, 1000).Body(), loadedPause}, {nil, quietPause}} {
		r.send(t, "c", c.body)
		logtest.Expect(t, c.want == loadedPause, r.AppendedBytes() >= loadedBytes)
		_, err := s.sweep(r.ctx, nil)
		must(t, err)
		logtest.Expect(t, c.want, s.pause)
	}
}

func (r *fixture) number(t *testing.T, sql string) (n int64) {
	t.Helper()
	must(t, r.pool.QueryRow(r.ctx, sql).Scan(&n))
	return n
}

func (r *fixture) passes(t *testing.T, name string) int64 {
	t.Helper()
	return r.number(t, `SELECT coalesce(sum(reconciles), 0) FROM objects WHERE name LIKE '`+name+`%'`)
}

// countHits returns how often the worker reaches a limit from now on.
func (r *fixture) countHits(name string) *atomic.Int64 {
	var count atomic.Int64
	r.countLimits = func(hits limit.Hits) { count.Add(hits[name]) }
	return &count
}

// hold runs a statement in a transaction, and returns what ends that.
func (r *fixture) hold(t *testing.T, sql string, args ...any) (release func()) {
	t.Helper()
	tx, err := r.pool.Begin(r.ctx)
	must(t, err)
	release = sync.OnceFunc(func() { _ = tx.Rollback(context.WithoutCancel(r.ctx)) })
	t.Cleanup(release)
	_, err = tx.Exec(r.ctx, sql, args...)
	must(t, err)
	return release
}

// inNamespaces logs something for an object of quince's name in each of many namespaces.
func inNamespaces(count int, kind string, write func(*logtest.Pod, logtest.Object)) []byte {
	return written(func(pod *logtest.Pod) {
		pod.NoIDs = true
		for i := range count {
			write(pod, logtest.Object{Kind: kind, Namespace: fmt.Sprint("plot-", i), Name: quince.Name})
		}
	})
}

func TestShardsWithLittleWorkShareARound(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.send(t, "c", logtest.Fleet(200, 200).Body())
	_, err := r.newSweeper().sweep(r.ctx, nil)
	must(t, err)
	logtest.Expect(t, store.ShardCount, r.number(t, `SELECT count(DISTINCT shard) FROM ledgers`))
	logtest.Expect(t, 1, r.number(t, `SELECT count(DISTINCT xmin::text) FROM ledgers`))
}

func TestAShardThatIsStuckHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.send(t, "c", bothPass(0))
	r.at(t, mins, "c")
	// This stands for a statement that takes long, so no lock_timeout ends it.
	r.exec(t, `CREATE FUNCTION take_long() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0
		AS $$ BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NEW; END $$;
		CREATE TRIGGER slow BEFORE UPDATE ON objects FOR EACH ROW WHEN (NEW.name = 'quince') EXECUTE FUNCTION take_long()`)
	release := r.hold(t, `SELECT pg_advisory_xact_lock(7)`)
	r.send(t, "c", bothPass(time.Second))
	s, atOnce := r.newSweeper(), make(chan time.Time)
	close(atOnce)
	_, err := s.sweep(r.ctx, atOnce)
	must(t, err)

	other := logtest.Object{Kind: "Tree", Namespace: "north", Name: "medlar"}
	for history.NameID("c", other.Name)%store.ShardCount == history.NameID("c", quince.Name)%store.ShardCount {
		other.Name += "s"
	}
	r.send(t, "c", written(func(pod *logtest.Pod) { pod.Conflict(0, other) }))
	_, err = s.sweep(r.ctx, nil)
	must(t, err)
	logtest.Expect(t, []int64{1, 1, 1}, []int64{r.passes(t, "quince"), r.passes(t, "medlar"), r.number(t, `SELECT sum(incidents) FROM problems`)})

	release()
	s.running.Wait()
	logtest.Expect(t, 2, r.passes(t, "quince"))
}

const timeOutOnQuince = `CREATE FUNCTION time_out() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE query_canceled; END $$;
	CREATE TRIGGER slow BEFORE INSERT ON objects FOR EACH ROW WHEN (NEW.name = 'quince') EXECUTE FUNCTION time_out()`

func TestANameThatKeepsFailingHoldsUpNoOtherAndLosesNothing(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.exec(t, timeOutOnQuince)
	s := r.newSweeper()
	for pass := range int64(3) {
		r.send(t, "c", bothPass(time.Duration(pass)*time.Second))
		_, _ = s.sweep(r.ctx, nil)
		if _, err := s.sweep(r.ctx, nil); err == nil || !strings.Contains(err.Error(), "slow name") {
			t.Errorf("got %v", err)
		}
		logtest.Expect(t, []int64{0, pass + 1}, []int64{r.passes(t, "quince"), r.passes(t, "sloe")})
	}
	r.offset.Store(int64(time.Hour))
	behind, err := r.ClustersBehind(r.ctx, mins)
	must(t, err)
	logtest.Expect(t, nil, behind)

	r.exec(t, `DROP TRIGGER slow ON objects`)
	logtest.Expect(t, "map[quince:3 sloe:3]", passesByName(r.at(t, time.Hour, "c")))
	logtest.Expect(t, []int64{6, 2}, []int64{r.counters(t, "c").Reconciles, r.number(t, `SELECT sum(keys) FROM quotas`)})
	r.wantAside(t, "")
}

func TestALongReplayLeavesItsShard(t *testing.T) {
	t.Parallel()
	const passes = 15_000
	r := newFixture(t)
	r.offset.Store(int64(time.Hour))
	r.send(t, "c", written(func(pod *logtest.Pod) {
		pod.NoIDs = true
		logtest.Every(100*time.Millisecond, time.Second, time.Second+passes*100*time.Millisecond, func(at time.Duration) { pod.Succeed(at, quince) })
	}))
	r.at(t, time.Hour, "c")

	// The lock stands for another replica that is busy with the name.
	release := r.hold(t, `SELECT pg_advisory_xact_lock($1)`, int64(history.NameID("c", quince.Name)))
	s, replays := r.newSweeper(), r.countHits("replay")
	for pass, at := range []time.Duration{0, 50 * mins} {
		r.send(t, "c", bothPass(at))
		_, err := s.sweep(r.ctx, nil)
		must(t, err)
		logtest.Expect(t, []int64{passes, int64(pass) + 1}, []int64{r.passes(t, "quince"), r.passes(t, "sloe")})
	}
	logtest.Expect(t, 1, replays.Load())
	segments := r.number(t, `SELECT count(*) FROM segments`)
	r.offset.Store(int64(2 * day))
	must(t, r.ApplyRetention(r.ctx))
	logtest.Expect(t, segments, r.number(t, `SELECT count(*) FROM segments`))

	release()
	r.at(t, 2*day, "c")
	logtest.Expect(t, passes+2, r.passes(t, "quince"))
}

// clusterInSameShard returns another cluster whose quince is in the same shard as that of "c".
func clusterInSameShard() string {
	other := "d"
	for history.NameID(other, quince.Name)%store.ShardCount != history.NameID("c", quince.Name)%store.ShardCount {
		other += "d"
	}
	return other
}

func TestAClustersBacklogHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	for i := range 10 {
		r.send(t, "c", inNamespaces(200, "Tree", func(pod *logtest.Pod, o logtest.Object) { pod.Begin(time.Duration(i)*time.Second, o) }))
	}
	shard, other := history.NameID("c", quince.Name)%store.ShardCount, clusterInSameShard()
	r.offset.Store(int64(10 * mins))
	r.send(t, other, written(func(pod *logtest.Pod) { pod.Begin(0, quince) }))
	behind, err := r.ClustersBehind(r.ctx, 5*mins)
	must(t, err)
	logtest.Expect(t, []string{"c"}, behind)

	size := r.fullRound
	size.keys = 200
	more, err := r.newSweeper().round(r.ctx, make(chan struct{}, 1), store.Claim{Shards: []int16{int16(shard)}}, size, r.evaluateAll)
	must(t, err)
	logtest.Expect(t, true, more)
	logtest.Expect(t, []int64{200, 1}, []int64{r.counters(t, "c").Reconciles, r.counters(t, other).Reconciles})
}

func TestARoundWhoseHistoriesAreTooLargeShrinks(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.fullRound.historyBytes = 10_000
	shrunk := r.countHits("round")
	for pass := range 2 {
		r.send(t, "c", inNamespaces(1000, "Tree", func(pod *logtest.Pod, o logtest.Object) { pod.Begin(time.Duration(pass)*time.Second, o) }))
		r.at(t, mins, "c")
	}
	logtest.Expect(t, 2000, r.passes(t, "quince"))
	logtest.Expect(t, true, shrunk.Load() > 0)
	logtest.Expect(t, 250, r.number(t, `SELECT max(count) FROM (SELECT count(*) FROM ledgers GROUP BY xmin::text) AS rounds`))
}

func TestALineWithNoNamespaceSeesEveryObjectOfItsName(t *testing.T) {
	t.Parallel()
	r, north, south := newFixture(t), quince, quince
	south.Namespace = "south"
	pass := func(o logtest.Object) []byte { return written(func(pod *logtest.Pod) { pod.Succeed(0, o) }) }
	hedges := inNamespaces(1500, "Hedge", func(pod *logtest.Pod, o logtest.Object) { pod.Succeed(0, o) })
	for cluster, c := range map[string]struct {
		bodies [][]byte
		want   model.Part
	}{
		"one": {[][]byte{hedges, pass(north)}, model.Stated("north")},
		"two": {[][]byte{pass(south), hedges, pass(north)}, model.Part{}},
	} {
		var found model.Findings
		for _, body := range append(slices.Clone(c.bodies), written(func(pod *logtest.Pod) { pod.BareConflict(time.Second, quince) })) {
			r.send(t, cluster, body)
			found = r.at(t, mins, cluster)
		}
		logtest.Expect(t, c.want, only(t, found).Object.Namespace)
	}
}

func TestANameReturnsToItsShardWhileItKeepsLogging(t *testing.T) {
	t.Parallel()
	r, name := newFixture(t), history.NameID("c", quince.Name)
	r.offset.Store(int64(time.Hour))
	run := func(claim store.Claim, work roundWork) {
		_, err := r.newSweeper().round(r.ctx, make(chan struct{}, 1), claim, r.fullRound, work)
		must(t, err)
	}
	pass := func(at time.Duration) {
		r.send(t, "c", written(func(pod *logtest.Pod) { pod.NoIDs = true; pod.Begin(at, quince) }))
	}
	shard := store.Claim{Shards: []int16{int16(name % store.ShardCount)}}
	pass(0)
	run(shard, r.queueAllAsSlow)
	run(store.Claim{SlowName: name}, func(ctx context.Context, tx *store.ShardTx, size roundSize) (bool, error) {
		more, err := r.evaluateAll(ctx, tx, size)
		pass(time.Second) // The shard's next round comes before this one commits.
		_, failure := r.newSweeper().round(r.ctx, make(chan struct{}, 1), shard, size, func(ctx context.Context, tx *store.ShardTx, size roundSize) (bool, error) {
			e := r.newEvaluation(tx)
			_, err := e.takeWork(ctx, size)
			e.sources = store.SourceTotals{} // Saving them would wait for the outer round.
			return false, errors.Join(err, e.evaluate(ctx))
		})
		return more, errors.Join(err, failure)
	})
	logtest.Expect(t, []int64{1, 0}, []int64{r.passes(t, "quince"), r.number(t, `SELECT count(*) FROM inbox WHERE slow`)})
	run(shard, r.evaluateAll)
	logtest.Expect(t, []int64{2, 0}, []int64{r.passes(t, "quince"), r.number(t, `SELECT count(*) FROM inbox`)})
}

func TestARoundWithTooManyChangedIncidentsShrinks(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.fullRound.historyBytes = 100_000
	shrunk := r.countHits("round")
	r.send(t, "c", inNamespaces(300, "Tree", func(pod *logtest.Pod, o logtest.Object) { pod.Conflict(0, o) }))
	logtest.Expect(t, 300, len(r.at(t, mins, "c").Incidents))
	logtest.Expect(t, true, shrunk.Load() > 0)
}
