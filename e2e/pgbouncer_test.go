package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/e2e/harness"
)

func TestEverythingWorksThroughPgBouncer(t *testing.T) {
	postgres := harness.StartPostgres(t, "fsync=off")
	records := knownLog()
	want, chunks := undisturbed(t, postgres, records), shuffledChunks(records, *faultSeed)
	beforePooling := len(postgres.Log())
	postgres.Create("pooled")
	replicas := loopwatch.StartReplicas(t, 2, postgres.StartPgBouncer(t, "pooled"))
	acknowledged := ship(t, replicas, chunks)
	for range chunks {
		<-acknowledged
	}
	awaitRows(t, postgres, "pooled", "inbox", "0")
	awaitOutcome(replicas[0], want)

	for _, path := range []string{"/", "/api/v1/sources", "/api/v1/objects?sort=busiest"} {
		if _, err := replicas[1].Get(path); err != nil {
			t.Error(err)
		}
	}
	var problem string
	for _, list := range []string{"objects", "incidents", "problems"} {
		var page struct{ Items []struct{ ID string } }
		body, err := replicas[1].Get("/api/v1/" + list)
		if err != nil || json.Unmarshal(body, &page) != nil || len(page.Items) == 0 {
			t.Fatalf("%s: %v: %s", list, err, body)
		}
		problem = page.Items[0].ID
		if _, err := replicas[1].Get("/api/v1/" + list + "/" + page.Items[0].ID); err != nil {
			t.Error(err)
		}
	}
	if status := statusOf(t.Context(), http.MethodPost, replicas[0].URL()+"/api/v1/problems/"+problem+"/acknowledge", nil); status != http.StatusOK {
		t.Errorf("triage answered %d", status)
	}
	awaitRows(t, postgres, "pooled", "problems WHERE triage = 'acknowledged'", "1")
	if log := postgres.Log()[beforePooling:]; strings.Contains(log, "ERROR") {
		t.Errorf("a statement failed through the pooler:\n%s", log)
	}

	// A replica applies the retention as it starts. An evaluation would write a history's real
	// times back, so both stop first, and nothing is left that a start makes due.
	replicas[0].Stop()
	replicas[1].Stop()
	if _, err := postgres.Query("pooled", `UPDATE ledgers SET arrived = arrived - interval '40 days', due = NULL;
		UPDATE incidents SET arrived = arrived - interval '40 days', doubted_since = doubted_since - interval '40 days';
		UPDATE objects SET failure_lapses = failure_lapses - interval '40 days'`); err != nil {
		t.Fatal(err)
	}
	replicas[0].Start()
	awaitRows(t, postgres, "pooled", "segments", "0")
	awaitRows(t, postgres, "pooled", "incidents", "0")
	// A replica that stops cancels the statement that it is running.
	if log := postgres.Log(); strings.Count(log, "ERROR") > strings.Count(log, "ERROR:  canceling statement due to user request") {
		t.Errorf("Postgres refused a statement:\n%s", log)
	}

	// The pooler holds the first queries after a crash, and refuses the later ones.
	postgres.Crash()
	wantOutage(t, replicas[0], chunks[0])
	postgres.Start()
	replicas[0].Await("ingest to recover", func() error { return replicas[0].Post(cluster, chunks[0]) })
}
