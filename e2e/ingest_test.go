package e2e

import (
	"os/exec"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/e2e/harness"
)

func TestAFileSentAgainAfterARestartCountsOnce(t *testing.T) {
	server := loopwatch.StartServer(t)
	start := time.Now().Add(-2 * time.Minute)
	operator := newContainerLog(t, t.TempDir(), kilnPod, "manager")
	send := func() {
		t.Helper()
		ingest := exec.CommandContext(t.Context(), loopwatch.Ingest, "--server", server.URL(), "--cluster", cluster, operator.path)
		if out, err := ingest.CombinedOutput(); err != nil {
			t.Fatalf("ingest: %v\n%s", err, out)
		}
	}

	operator.append(passes("raku", start, 240)...)
	send()
	server.Stop()
	server.Start()
	raku := harness.Object{ObjectRef: kiln("raku"), Reconciles: 240}
	awaitObjects(server, raku)

	operator.append(passes("bisque", start.Add(time.Minute), 2)...)
	send()
	awaitObjects(server, raku, harness.Object{ObjectRef: kiln("bisque"), Reconciles: 2})
	awaitHotLoop(server, kiln("raku"))
}
