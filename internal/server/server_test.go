package server

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/localpg"
	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

func TestALoopShowsEverywhereAndThenEnds(t *testing.T) {
	t.Parallel()
	s := start(t, Options{DatabaseURL: pgtest.URL(t)})
	s.expect("GET /", "", 200, "No logs yet")
	s.expect("GET /api/v1/incidents", "", 200, `{"items":[],"next":null,"total":0}`)

	for range 2 {
		s.expect("POST /api/v1/logs?cluster=east", passes("north", 400)+passes("south", 2), 200, `"used":402`)
	}
	s.settle()

	first := list[model.ObjectSummary](s, "objects?sort=busiest&limit=1")
	second := list[model.ObjectSummary](s, "objects?sort=busiest&limit=1&cursor="+first.Next)
	if len(second.Items) != 1 || first.Items[0].Reconciles != 400 || second.Items[0].Reconciles != 2 || second.Next != "" {
		t.Errorf("objects: got %+v, then %+v", first, second)
	}
	incidents := list[model.Incident](s, "incidents?cluster=east&state=open").Items
	if len(incidents) != 1 || incidents[0].Type != rules.TypeHotLoop || incidents[0].Evidence != nil {
		t.Fatalf("incidents: got %+v", incidents)
	}
	incident, problem := "/incidents/"+incidents[0].ID.String(), "/problems/"+incidents[0].Problem.String()
	for _, path := range []string{incident, problem, "/api/v1" + incident, "/api/v1" + problem} {
		s.expect("GET "+path, "", 200, "north", "reconcileID")
	}
	const gauge = `loopwatch_incidents_open{cluster="east",controller="buoy",severity="warning",type="hot-loop"} `
	s.expect("GET /", "", 200, "1 problem worth a ticket", "Buoy coast/north")
	s.expect("GET /api/v1/verdict?cluster=east", "", 200, `"state":"warning"`, `"unseen":["No snapshot`)
	s.expect("GET /api/v1/verdict?cluster=west", "", 200, `{"state":"unknown","summary":"No logs yet.","unseen":[]}`)
	s.expect("GET /api/v1/verdict?namespace=coast", "", 400, "unknown parameter")
	s.expect("GET /metrics", "", 200, gauge+"1", `loopwatch_reconciles_total{cluster="east",controller="buoy"} 402`)

	s.elapsed.Store(int64(time.Hour))
	s.settle()
	s.expect("GET /api/v1"+incident, "", 200, `"state":"resolved"`)
	s.expect("GET /metrics", "", 200, gauge+"0")
	s.expect("GET /", "", 200, "logs have stopped")
}

func TestAMergedIncidentRedirects(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	s := start(t, Options{DatabaseURL: url})
	s.expect("POST /api/v1/logs", passes("north", 400), 200)
	s.settle()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	var target model.ID
	if err := conn.QueryRow(t.Context(), `INSERT INTO incident_redirects (id, target) SELECT 7, id FROM incidents RETURNING target`).Scan(&target); err != nil {
		t.Fatal(err)
	}
	s.expect("GET /api/v1/incidents/0000000000000007", "", 200, `"id":"`+target.String())
}

func TestErrorsAreJSONThatNamesTheCause(t *testing.T) {
	t.Parallel()
	s := start(t, Options{DatabaseURL: pgtest.URL(t)})
	s.expect("POST /logs", "", 404, `{"error":"no such route`, "/api/v1/logs")
	s.expect("GET /api/v1/pods", "", 404, `{"error":"no such route`)
	s.expect("GET /api/v1/logs", "", 405, `{"error":`, "takes POST")
	s.expect("POST /", "", 405, `{"error":`, "takes GET")
	s.expect("GET /api/v1/incidents/0000000000000001", "", 404, `{"error":"incident`)
	s.expect("GET /api/v1/problems/first", "", 404, "is not an id")
	s.expect("GET /api/v1/objects?cursor=stale", "", 400, `{"error":"cursor`)
	s.expect("GET /api/v1/problems?severity=dire", "", 400, `{"error":"severity`)
	s.expect("GET /api/v1/sources?type=stalled", "", 400, "type: sources cannot be filtered by it")
	s.expect("GET /sources?type=stalled", "", 200)
	s.expect("POST /api/v1/logs/", passes("north", 1), 200)
	s.expect("HEAD /healthz", "", 200)
}

// reachableDir is a temporary folder that Postgres can reach after it has dropped root.
func reachableDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "loopwatch-server-") //nolint:usetesting // t.TempDir's parent is closed to other users
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if err := os.Chmod(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	return dir + "/data"
}

func TestWhilePostgresIsAway(t *testing.T) {
	t.Parallel()
	postgres, err := localpg.Start(t.Context(), localpg.Options{Dir: reachableDir(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = postgres.Stop(t.Context()) })
	s := start(t, Options{DatabaseURL: postgres.URL()})
	s.expect("GET /readyz", "", 200)
	if err := postgres.Stop(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.expect("POST /api/v1/logs", passes("north", 1), 503, "cannot store")
	s.expect("GET /readyz", "", 503)
	s.expect("GET /healthz", "", 200)
	s.expect("GET /api/v1/objects", "", 503, "cannot be read: try again")
	s.expect("GET /", "", 503, "Cannot tell: the database cannot be reached")
	s.expect("GET /metrics", "", 200, "loopwatch_database_up 0", `loopwatch_records_total{outcome="used"} 0`)
}

func TestARequestInFlightSurvivesARestart(t *testing.T) {
	t.Parallel()
	dir, draining := reachableDir(t), make(chan struct{})
	s := start(t, Options{DataDir: dir, Logger: zaptest.NewLogger(t).WithOptions(zap.Hooks(func(entry zapcore.Entry) error {
		if entry.Message == "draining" {
			close(draining)
		}
		return nil
	}))})

	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(s.URL(), "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	replies := bufio.NewReader(conn)
	exchange := func(send string, want int) {
		t.Helper()
		if _, err := io.WriteString(conn, send); err != nil {
			t.Fatal(err)
		}
		reply, err := http.ReadResponse(replies, nil)
		if err != nil || reply.StatusCode != want {
			t.Fatalf("got %+v, %v; want %d", reply, err, want)
		}
		_ = reply.Body.Close()
	}
	body := passes("north", 3)
	// "100 Continue" tells that the handler has begun to read.
	exchange(fmt.Sprintf("POST /api/v1/logs HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", len(body)), 100)
	s.signal()
	<-draining
	exchange(body, 200)
	s.shutDown()

	s = start(t, Options{DataDir: dir})
	s.settle()
	s.expect("GET /api/v1/objects", "", 200, `"reconciles":3`)
}
