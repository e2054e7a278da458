package worker

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// expireAt moves the clock, evaluates, applies the retention, and returns what is then shown.
func (r *fixture) expireAt(t *testing.T, offset time.Duration) model.Findings {
	t.Helper()
	r.at(t, offset, "c")
	must(t, r.ApplyRetention(r.ctx))
	return r.at(t, offset, "c")
}

// size is the live bytes in every table. Vacuum makes the rest free for reuse.
func (r *fixture) size(t *testing.T) (total int64) {
	t.Helper()
	var tables []string
	must(t, r.pool.QueryRow(r.ctx, `SELECT array_agg(tablename::text) FROM pg_tables WHERE schemaname = current_schema()`).Scan(&tables))
	for _, table := range tables {
		var bytes int64
		must(t, r.pool.QueryRow(r.ctx, `SELECT coalesce(sum(pg_column_size(t.*)), 0) FROM `+table+` t`).Scan(&bytes))
		total += bytes
	}
	return total
}

func TestTheDatabaseStopsGrowing(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.retention = Retention{Detail: day, History: 4 * day}
	var sizes []int64
	const step, steps = 12 * time.Hour, 36
	for i := range steps {
		from := time.Duration(i) * step
		r.offset.Store(int64(from + 5*mins))
		log := &logtest.Log{}
		pod := log.Pod("pruner", 0)
		pod.Image = fmt.Sprintf("op:v%03d", i)
		logtest.Every(fast, from, from+3*mins, func(at time.Duration) { pod.Succeed(at, quince) })
		for n := range 10 { // objects that come and go
			pod.Conflict(from, logtest.Object{Kind: "Tree", Namespace: "north", Name: fmt.Sprintf("sapling-%03d-%d", i, n)})
		}
		r.send(t, "c", log.Body())
		r.expireAt(t, from+5*mins)
		sizes = append(sizes, r.size(t))
	}
	settled, last := slices.Max(sizes[12:18]), slices.Max(sizes[steps-6:])
	if last > settled+settled/25 {
		t.Errorf("it grew from %d to %d bytes: %v", settled, last, sizes)
	}
	if got, want := r.counters(t, "c"), (model.Counts{Reconciles: steps * 370, Conflicts: steps * 10}); got != want {
		t.Errorf("counters: got %+v, want %+v", got, want)
	}
	if left := r.expireAt(t, steps*step+10*day); len(left.Objects)+len(left.Incidents)+len(left.Problems) != 0 {
		t.Errorf("long after the last line there is still %+v", left)
	}
}

func TestARepeatIsRecognisedForADay(t *testing.T) {
	t.Parallel()
	r, body := newFixture(t), loopLog(3*mins).Body()
	send := func(at time.Duration) (int64, model.Incident) {
		r.expireAt(t, at)
		r.send(t, "c", body)
		found := r.at(t, at, "c")
		return found.Objects[0].Reconciles, only(t, found)
	}
	_, first := send(time.Hour)
	if passes, _ := send(24 * time.Hour); passes != 900 {
		t.Errorf("within the day: %d passes", passes)
	}
	for range 2 { // Later it counts anew, but once, and is not evaluated again.
		if passes, incident := send(50 * time.Hour); passes != 1800 || incident.ID != first.ID || incident.Count != first.Count {
			t.Errorf("after the day: %d passes, and %+v", passes, incident)
		}
	}
}

func TestAnOpenIncidentOutlivesTheRetention(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.retention = Retention{Detail: time.Hour, History: 2 * time.Hour}
	r.send(t, "c", written(stall))
	opened := only(t, r.at(t, 2*mins, "c"))
	if kept := only(t, r.expireAt(t, 3*day)); kept.State != model.StateOpen {
		t.Fatalf("got %+v", kept)
	}
	r.send(t, "c", written(func(pod *logtest.Pod) { pod.Succeed(3*day, quince) }))
	found := r.at(t, 3*day+mins, "c")
	if ended := only(t, found); ended.ID != opened.ID || ended.Ending != model.EndedRecovered || found.Objects[0].Reconciles != 2 {
		t.Errorf("got %+v", found)
	}
}

func TestAFullClusterDropsOnlyNewObjects(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.replica = r.newReplica(t, store.Options{MaxObjects: 1})
	for i, o := range []logtest.Object{quince, medlar, quince} {
		body := written(func(pod *logtest.Pod) { pod.Begin(time.Duration(i)*time.Hour, o) })
		r.at(t, time.Duration(i)*time.Hour, "c")
		r.send(t, "c", body)
	}
	r.send(t, "other", written(func(pod *logtest.Pod) { pod.Begin(0, medlar) }))
	if found := r.at(t, 3*time.Hour, "c").Objects; len(found) != 1 || found[0].Reconciles != 2 {
		t.Errorf("got %+v", found)
	}
	usage, err := r.Usage(r.ctx, 10)
	must(t, err)
	if want := []query.ClusterUsage{{Cluster: "c", Objects: 1, Limit: 1, Dropped: 1}, {Cluster: "other", Objects: 1, Limit: 1}}; !slices.Equal(usage, want) {
		t.Errorf("got %+v, want %+v", usage, want)
	}
	r.expireAt(t, 40*day)
	r.send(t, "c", written(func(pod *logtest.Pod) { pod.Begin(40*day, medlar) }))
	if found := r.at(t, 40*day, "c").Objects; len(found) != 1 || found[0].Name != medlar.Name {
		t.Errorf("once there is room: %+v", found)
	}
}

func TestALineFromAnotherYearChangesNoVerdict(t *testing.T) {
	t.Parallel()
	for _, off := range []time.Duration{-3 * 365 * day, 3 * 365 * day} {
		r := newFixture(t)
		r.offset.Store(int64(3 * mins))
		r.send(t, "c", loopLog(3*mins).Body())
		before := only(t, r.at(t, 3*mins, "c"))

		r.send(t, "c", written(func(pod *logtest.Pod) { pod.NoIDs, pod.Name = true, "pruner-0"; pod.Begin(off, quince) }))
		found := r.at(t, 3*mins, "c")
		if after := only(t, found); after.State != model.StateOpen || after.ID != before.ID || after.Count != before.Count || found.Objects[0].Reconciles != 901 {
			t.Errorf("%s off: %+v", off, found)
		}
		if ended := only(t, r.at(t, time.Hour, "c")); ended.Ending != model.EndedSilent {
			t.Errorf("%s off: it ended %q", off, ended.Ending)
		}
	}
}

func TestRetentionKeepsTheSegmentThatAReplayMustStartFrom(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	passes := func(from, until time.Duration) {
		r.send(t, "c", written(func(pod *logtest.Pod) {
			pod.NoIDs = true
			logtest.Every(time.Second, from, until, func(at time.Duration) { pod.Succeed(at, quince) })
		}))
	}
	logtest.Every(5*mins, 0, 30*mins, func(at time.Duration) { passes(at, at+5*mins); r.at(t, at+5*mins, "c") })
	r.offset.Store(int64(day))
	passes(6*mins+fast, 6*mins+2*fast)
	r.at(t, day, "c")

	r.offset.Store(int64(day + time.Hour)) // The server was down when the checkpoints fell due.
	must(t, r.ApplyRetention(r.ctx))
	passes(20*mins+fast, 20*mins+2*fast)
	logtest.Expect(t, 1802, r.at(t, day+time.Hour, "c").Objects[0].Reconciles)
}

func TestAHistoryForgetsTheIncidentsOfDeletedSegments(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	var sizes []int64
	logtest.Every(day, 0, 8*day, func(from time.Duration) {
		r.offset.Store(int64(from + day))
		r.send(t, "c", written(func(pod *logtest.Pod) {
			pod.NoIDs = true
			logtest.Every(20*mins, from, from+day, func(at time.Duration) { pod.Conflict(at, quince) })
		}))
		r.expireAt(t, from+day)
		sizes = append(sizes, r.number(t, `SELECT length(ledger) FROM ledgers`))
	})
	if sizes[7] > sizes[3]+sizes[3]/10 {
		t.Errorf("it grew: %v", sizes)
	}
	logtest.Expect(t, 8*72, r.number(t, `SELECT count(*) FROM incidents`))
}

func TestLinesThatFirstArriveAfterTheDetailsAreGone(t *testing.T) {
	t.Parallel()
	const passes, firstLate = 50, 20
	log := &logtest.Log{}
	pod := log.Pod("pruner", 0)
	logtest.Every(10*time.Second, 0, passes*10*time.Second, func(at time.Duration) { pod.Succeed(at, quince) })
	records := log.Records()
	perPass := len(records) / passes
	for _, c := range []struct {
		name        string
		from, until int
		want        int64
	}{
		{"whole passes count once", firstLate * perPass, (firstLate + 5) * perPass, passes},
		{"the rest of a forgotten pass counts as another", firstLate*perPass + 1, (firstLate + 5) * perPass, passes + 1},
		{"and so does its start", firstLate*perPass + 1, (firstLate+5)*perPass + 1, passes + 2},
	} {
		r := newFixture(t)
		r.send(t, "c", bytes.Join(slices.Concat(records[:c.from], records[c.until:]), nil))
		r.at(t, time.Hour, "c")
		r.expireAt(t, 2*day)
		r.send(t, "c", bytes.Join(records[c.from:c.until], nil))
		if got := r.at(t, 2*day, "c").Objects[0].Reconciles; got != c.want {
			t.Errorf("%s: got %d passes, want %d", c.name, got, c.want)
		}
	}
}
