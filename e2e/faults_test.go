package e2e

import (
	"bytes"
	"context"
	"flag"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/e2e/harness"
)

var faultSeed = flag.Uint64("fault-seed", 1, "shuffles the log of the fault tests")

// ship delivers chunks as Fluent Bit does: several at once, each tried again after a
// broken connection, a 429 or a 5xx, and dropped after any other answer. The channel gets
// a value for each chunk that is done. Sending pauses while nobody reads it.
func ship(t *testing.T, replicas []*harness.Server, chunks [][]byte) <-chan struct{} {
	t.Helper()
	const workers = 4
	done := make(chan struct{})
	var sending sync.WaitGroup
	for worker := range workers {
		sending.Go(func() {
			for i := worker; i < len(chunks); i += workers {
				deliver(t, replicas, i, chunks[i])
				select {
				case done <- struct{}{}:
				case <-t.Context().Done():
					return
				}
			}
		})
	}
	t.Cleanup(sending.Wait)
	return done
}

func deliver(t *testing.T, replicas []*harness.Server, turn int, chunk []byte) {
	t.Helper()
	for ; t.Context().Err() == nil; turn++ {
		status := statusOf(t.Context(), http.MethodPost, replicas[turn%len(replicas)].URL()+"/api/v1/logs?cluster="+cluster, chunk)
		if status != 0 && status != http.StatusTooManyRequests && status < http.StatusInternalServerError {
			if status != http.StatusOK {
				t.Errorf("a shipper would drop a chunk after %d", status)
			}
			return
		}
		<-time.After(50 * time.Millisecond) // The shipper's back-off.
	}
}

// statusOf is zero without an answer. It gives up long before the server's commit time-out.
func statusOf(ctx context.Context, method, url string, body []byte) int {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return 0
	}
	request.Header.Set("Content-Type", "application/x-ndjson")
	response, err := (&http.Client{Timeout: 15 * time.Second}).Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

// wantOutage checks how a replica behaves while Postgres is away.
func wantOutage(t *testing.T, replica *harness.Server, chunk []byte) {
	t.Helper()
	// These requests finish in time only if they fail at once, instead of each waiting for a
	// time-out.
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
	defer cancel()
	for range 20 {
		if status := statusOf(ctx, http.MethodPost, replica.URL()+"/api/v1/logs?cluster="+cluster, chunk); status != http.StatusServiceUnavailable {
			t.Fatalf("ingest answered %d", status)
		}
	}
	for path, want := range map[string]int{"/readyz": http.StatusServiceUnavailable, "/healthz": http.StatusOK} {
		if status := statusOf(t.Context(), http.MethodGet, replica.URL()+path, nil); status != want {
			t.Errorf("%s answered %d", path, status)
		}
	}
	metrics, err := replica.Get("/metrics")
	if err != nil || !bytes.Contains(metrics, []byte("\nloopwatch_database_up 0")) || bytes.Contains(metrics, []byte("\nloopwatch_incidents_open")) {
		t.Errorf("want the database down and no count of incidents; got %v:\n%s", err, metrics)
	}
}

func TestWhatWasAcknowledgedIsCountedOnceWhateverFails(t *testing.T) {
	// With these defaults, a crash loses the latest commits unless loopwatch asks for synchronous
	// ones.
	postgres := harness.StartPostgres(t, "fsync=on", "synchronous_commit=off", "wal_writer_delay=10s",
		"default_transaction_isolation=serializable")
	records := knownLog()
	want, chunks := undisturbed(t, postgres, records), shuffledChunks(records, *faultSeed)
	replicas := loopwatch.StartReplicas(t, 2, postgres.Create("disturbed"))

	kill := func(replica *harness.Server) func() { return func() { replica.Kill(); replica.Start() } }
	crash := func() {
		postgres.Crash()
		wantOutage(t, replicas[0], chunks[0])
		postgres.Start()
	}
	stall := func() {
		postgres.Stall()
		wantOutage(t, replicas[1], chunks[0])
		postgres.Resume()
	}
	killAll := func() {
		replicas[0].Kill()
		replicas[1].Kill()
		postgres.Crash()
		postgres.Start()
		replicas[0].Start()
		replicas[1].Start()
	}
	faults := []func(){kill(replicas[0]), crash, kill(replicas[1]), killAll, kill(replicas[0]), stall, crash}
	acknowledged, gap := ship(t, replicas, chunks), len(chunks)/(len(faults)+1)
	for i := range chunks {
		select {
		case <-acknowledged:
		case <-time.After(time.Minute):
			t.Fatalf("ingest did not recover after %d chunks", i)
		}
		if (i+1)%gap == 0 && len(faults) > 0 {
			faults[0]()
			faults = faults[1:]
		}
	}

	awaitRows(t, postgres, "disturbed", "inbox", "0")
	for _, replica := range replicas {
		replica.AwaitReady()
		awaitOutcome(replica, want)
	}
	awaitRows(t, postgres, "disturbed", "set_aside", "0")
	if log := postgres.Log(); strings.Contains(log, "deadlock") || strings.Count(log, "automatic recovery in progress") != 3 {
		t.Errorf("want three recoveries and no deadlock in:\n%s", log)
	}
}

func TestAServerSaysWhyItCannotUseItsDatabase(t *testing.T) {
	postgres := harness.StartPostgres(t, "fsync=off")
	url := postgres.Create("newer")
	loopwatch.StartReplicas(t, 1, url)[0].Stop()
	wantRefusal := func(want string) {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		out, err := exec.CommandContext(ctx, loopwatch.Server, "--listen", harness.FreeAddress(t), "--database-url", url).CombinedOutput()
		if err == nil || ctx.Err() != nil || !strings.Contains(string(out), want) {
			t.Errorf("want an exit with %q, got %v:\n%s", want, err, out)
		}
	}
	if _, err := postgres.Query("newer", "INSERT INTO schema_versions (version) VALUES (999)"); err != nil {
		t.Fatal(err)
	}
	wantRefusal("schema version 999")
	postgres.Crash()
	wantRefusal("cannot reach Postgres at 127.0.0.1")
}
