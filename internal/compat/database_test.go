package compat

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/internal/server/api"
	"github.com/loopwatch/loopwatch/internal/store"
	"github.com/loopwatch/loopwatch/internal/store/localpg"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
	"github.com/loopwatch/loopwatch/internal/worker"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Run(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// database is a store and its API, with a clock that the test moves.
type database struct {
	*store.Store
	*worker.Worker
	t      *testing.T
	url    string
	now    time.Time
	router chi.Router
}

func open(t *testing.T, url string, now time.Time) *database {
	t.Helper()
	d := &database{t: t, url: url, now: now, router: chi.NewRouter()}
	clock := func() time.Time { return d.now }
	var err error
	d.Store, err = store.Open(t.Context(), store.Options{URL: url, Now: clock})
	must(t, err)
	t.Cleanup(d.Close)
	d.Worker = worker.New(d.Store, worker.Options{})
	(&api.API{Store: d.Store, Now: clock, Logger: zap.NewNop()}).ReadRoutes(d.router)
	return d
}

func (d *database) send(lines string) {
	d.t.Helper()
	must(d.t, d.Append(d.t.Context(), "orchard", logtest.Parse(d.t, []byte(lines))))
}

// answers are JSON values by path. They have no types, since those would change with the program.
type answers map[string]any

// answers reads every item of the API's lists, alone as well as listed, and the counters.
func (d *database) answers() answers {
	d.t.Helper()
	all := answers{"set aside": float64(d.count("set_aside"))}
	for _, list := range []string{"/objects", "/incidents", "/problems"} {
		items := d.get(list + "?limit=1000")["items"].([]any)
		all[list] = float64(len(items))
		for _, item := range items {
			id := item.(map[string]any)["id"].(string)
			all[list+"#"+id], all[list+"/"+id] = item, d.get(list+"/"+id)
		}
	}
	totals, err := d.Totals(d.t.Context(), 100)
	must(d.t, err)
	for _, total := range totals.Controllers {
		all["counters#"+total.Controller] = map[string]any{"reconciles": float64(total.Reconciles), "conflicts": float64(total.Conflicts)}
	}
	return all
}

func (d *database) get(path string) (answer map[string]any) {
	d.t.Helper()
	response := httptest.NewRecorder()
	d.router.ServeHTTP(response, httptest.NewRequestWithContext(d.t.Context(), http.MethodGet, path, nil))
	if response.Code != http.StatusOK {
		d.t.Fatalf("%s: %d %s", path, response.Code, response.Body)
	}
	must(d.t, json.Unmarshal(response.Body.Bytes(), &answer))
	return answer
}

func (d *database) count(rows string) (count int) {
	d.t.Helper()
	conn, err := pgx.Connect(d.t.Context(), d.url)
	must(d.t, err)
	defer conn.Close(d.t.Context())
	must(d.t, conn.QueryRow(d.t.Context(), `SELECT count(*) FROM `+rows).Scan(&count))
	return count
}

// client runs one of Postgres's client programs.
func client(t *testing.T, input []byte, program string, args ...string) []byte {
	t.Helper()
	dir, err := localpg.FindPrograms()
	must(t, err)
	server, err := filepath.EvalSymlinks(filepath.Join(dir, "postgres"))
	must(t, err)
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), filepath.Join(filepath.Dir(server), program), args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, &stderr)
	}
	return out
}
