package query_test

import (
	"net/url"
	"os"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

// threeProblems has three objects, each with one incident in a problem of its own and
// all three with the same id, beside an object and a problem that must not be listed.
const threeProblems = `
INSERT INTO objects (id, ledger, cluster, api_group, kind, resource, namespace, name, operator, controller,
	reconciles, conflicts, failures, heat, first_seen, last_seen) VALUES
	(1, 1, 'east', 'tides.test', 'Buoy', 'buoys', 'coast', 'north', 'tide-operator', 'buoy', 5, 1, 1, 3, 1, 100),
	(2, 2, 'east', '', 'Secret', 'secrets', '', 'pier_9', 'dock-operator', 'dock', 900, 0, 0, 10, 1, 200),
	(3, 3, 'west', NULL, NULL, NULL, NULL, 'south', NULL, NULL, 0, 7, 0, 3, 1, 300),
	(4, 4, 'west', NULL, NULL, NULL, NULL, 'idle', NULL, NULL, 0, 0, 0, 0, 1, 400);
INSERT INTO incidents (id, problem, object, cluster, kind, namespace, name, operator, controller, type, cause,
	severity, current_severity, harm, count, first_seen, last_seen, arrived, resource, words, body, evidence)
SELECT id, id, id, cluster, kind, namespace, name, operator, controller, type, cause,
	highest, current, harm, 1, first_seen, last_seen, now(),
	resource, lower(concat_ws(' ', operator, controller, kind, concat_ws('/', namespace, name), 'About', name)),
	json_build_object('id', lpad(id::text, 16, '0'), 'problem', repeat('0', 16), 'summary', 'About ' || name,
		'object', json_build_object('resource', resource)),
	json_build_array(json_build_object('text', 'line ' || id))
FROM objects JOIN (VALUES
	(1, 'conflict', 'stale-cache', 1, 1, 1),
	(2, 'hot-loop', 'unknown', 3, 2, 11),
	(3, 'conflict', 'competing-writer', 2, 0, 2)
) AS more (id, type, cause, highest, current, harm) USING (id);
INSERT INTO problems (id, family, cluster, operator, controller, type, cause, severity, current_severity, harm,
	objects, incidents, count, last_seen, worst, summary)
SELECT id, id, cluster, operator, controller, type, cause, severity, current_severity, harm,
	1, 1, count, last_seen, id, body->>'summary' FROM incidents;
INSERT INTO problems (id, family, cluster, type, cause) VALUES (4, 4, 'west', 'conflict', 'unknown');
INSERT INTO incident_redirects (id, target) VALUES (9, 2);`

func TestMain(m *testing.M) { os.Exit(pgtest.Run(m)) }

// fixture is a store on a database of its own.
type fixture struct {
	*store.Store
	// pool is for SQL that the store has no method for.
	pool *pgxpool.Pool
	now  func() time.Time
}

func newFixture(t testing.TB) *fixture {
	t.Helper()
	f, address := &fixture{now: time.Now}, pgtest.URL(t)
	var err error
	f.Store, err = store.Open(t.Context(), store.Options{URL: address, Now: func() time.Time { return f.now() }})
	must(t, err)
	t.Cleanup(f.Close)
	f.pool, err = pgxpool.New(t.Context(), address)
	must(t, err)
	t.Cleanup(f.pool.Close)
	return f
}

// storeHolding returns a store with rows written by SQL, so that reads are tested without the worker.
func storeHolding(t *testing.T, statements string) *fixture {
	t.Helper()
	t.Parallel()
	f := newFixture(t)
	_, err := f.pool.Exec(t.Context(), statements)
	must(t, err)
	return f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// filterOf parses filters that are written as in a URL. The present is 1,000 ns after the epoch.
func filterOf(t *testing.T, raw string) (f query.Filter) {
	t.Helper()
	params, err := url.ParseQuery(raw)
	must(t, err)
	for name := range params {
		f, err = f.With(name, params.Get(name), time.Unix(0, 1000))
		must(t, err)
	}
	return f
}
