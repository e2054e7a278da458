package worker

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

// fixture is a replica on a database of its own, with a clock that the test moves.
type fixture struct {
	replica
	// pool is for SQL that the store has no method for.
	pool   *pgxpool.Pool
	url    string
	ctx    context.Context
	offset atomic.Int64
}

type replica struct {
	*store.Store
	*Worker
}

func newFixture(t testing.TB) *fixture {
	t.Helper()
	r := &fixture{url: pgtest.URL(t), ctx: t.Context()}
	r.replica = r.newReplica(t, store.Options{})
	var err error
	r.pool, err = pgxpool.New(r.ctx, r.url)
	must(t, err)
	t.Cleanup(r.pool.Close)
	return r
}

func (r *fixture) newReplica(t testing.TB, options store.Options) replica {
	t.Helper()
	options.URL, options.Now = r.url, func() time.Time { return logtest.Start.Add(time.Duration(r.offset.Load())) }
	s, err := store.Open(r.ctx, options)
	must(t, err)
	t.Cleanup(s.Close)
	return replica{s, New(s, Options{})}
}

func must(t logtest.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func (r *fixture) send(t logtest.T, cluster string, body []byte) {
	t.Helper()
	must(t, r.Append(r.ctx, cluster, logtest.Parse(t, body)))
}

// at moves the clock, evaluates what is waiting or due, and returns all that a cluster then shows.
func (r *fixture) at(t logtest.T, offset time.Duration, cluster string) model.Findings {
	t.Helper()
	r.offset.Store(int64(offset))
	must(t, r.Settle(r.ctx))
	filter, err := query.Filter{}.With("cluster", cluster, time.Time{})
	must(t, err)
	q := query.Query{Filter: filter, Limit: 1000}
	objects, err := r.Objects(r.ctx, q)
	must(t, err)
	incidents, err := r.Incidents(r.ctx, q)
	must(t, err)
	problems, err := r.Problems(r.ctx, q)
	must(t, err)
	return model.Findings{Objects: objects.Items, Incidents: incidents.Items, Problems: problems.Items}
}

// counters sums a cluster's Prometheus counters.
func (r *fixture) counters(t logtest.T, cluster string) (total model.Counts) {
	t.Helper()
	must(t, r.pool.QueryRow(r.ctx, `SELECT coalesce(sum(reconciles), 0), coalesce(sum(conflicts), 0) FROM counters WHERE cluster = $1`,
		cluster).Scan(&total.Reconciles, &total.Conflicts))
	return total
}

var quince = logtest.Object{Kind: "Tree", Namespace: "north", Name: "quince"}

// written returns the request that holds what write logs.
func written(write func(pod *logtest.Pod)) []byte {
	log := &logtest.Log{}
	write(log.Pod("pruner", 0))
	return log.Body()
}

// between returns the records of a log from one share of it up to another.
func between(log *logtest.Log, from, until float64) (body []byte) {
	records := log.Records()
	for _, record := range records[int(from*float64(len(records))):int(until*float64(len(records)))] {
		body = append(body, record...)
	}
	return body
}

func loopLog(until time.Duration) *logtest.Log {
	log := &logtest.Log{}
	pod := log.Pod("pruner", 0)
	logtest.Every(200*time.Millisecond, 0, until, func(at time.Duration) { pod.Succeed(at, quince) })
	return log
}

func only(t logtest.T, found model.Findings) model.Incident {
	t.Helper()
	if len(found.Incidents) != 1 {
		t.Fatalf("want one incident, got %+v", found.Incidents)
	}
	return found.Incidents[0]
}
