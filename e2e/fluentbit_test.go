package e2e

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/loopwatch/loopwatch/e2e/harness"
)

func TestFluentBitLosesNothingThroughAnOutage(t *testing.T) {
	program := harness.Optional(t, "fluent-bit", "https://docs.fluentbit.io/manual/installation")
	logDir, stateDir := t.TempDir(), filepath.Join(t.TempDir(), "not-yet-made")
	api := startPodAPI(t, kilnPod)
	server := loopwatch.StartServer(t, "--alert-labels", "app.kubernetes.io/name")
	host, port, err := net.SplitHostPort(server.Address)
	if err != nil {
		t.Fatal(err)
	}
	startFluentBit := func() *harness.Process {
		return harness.Start(t, []string{
			"LOOPWATCH_LOG_PATH=" + filepath.Join(logDir, "*.log"),
			"LOOPWATCH_STATE_DIR=" + stateDir,
			"LOOPWATCH_KUBE_URL=" + api.URL,
			"LOOPWATCH_KUBE_TOKEN_FILE=" + api.tokenFile,
			"LOOPWATCH_HOST=" + host,
			"LOOPWATCH_PORT=" + port,
			"LOOPWATCH_CLUSTER=" + cluster,
		}, program, "--config", filepath.Join(loopwatch.Root, "deploy", "fluent-bit", "fluent-bit.yaml"))
	}

	// One Kiln loops for the four minutes up to now. Its log comes in three parts,
	// the first recent enough for the incident to be open.
	start := time.Now().Add(-4 * time.Minute)
	loop := passes("raku", start, 480)
	operator := newContainerLog(t, logDir, kilnPod, "manager")
	operator.append(passes("bisque", start, 3)...)
	operator.append(loop[:440]...)
	for _, container := range []string{"loopwatch", "fluent-bit"} {
		newContainerLog(t, logDir, container+"-0", container).append(passes("fed-back", start, 1)...)
	}
	shipper := startFluentBit()
	bisque := harness.Object{ObjectRef: kiln("bisque"), Reconciles: 3}
	awaitObjects(server, bisque, harness.Object{ObjectRef: kiln("raku"), Reconciles: 440})
	before := awaitHotLoop(server, kiln("raku"))

	// The server dies, and then Fluent Bit with the second part undelivered. That
	// part is rotated away, so only Fluent Bit's buffer on disk still has it.
	server.Kill()
	operator.append(append(slices.Clone(loop[440:460]), longConflict("glaze", loop[459].at))...)
	shipper.AwaitOutput("failed to flush chunk")
	shipper.Kill()
	operator.rotate()
	operator.append(loop[460:]...)
	startFluentBit().AwaitOutput("failed to flush chunk")

	server.Start()
	glaze := harness.Object{ObjectRef: kiln("glaze"), Reconciles: 1, Conflicts: 1, Failures: 1}
	awaitObjects(server, bisque, glaze, harness.Object{ObjectRef: kiln("raku"), Reconciles: 480})
	if after := awaitHotLoop(server, kiln("raku")); after.ID != before.ID {
		t.Errorf("the incident's id changed from %s to %s", before.ID, after.ID)
	}
	controller := harness.Labels{"cluster": cluster, "controller": "kiln"}
	server.AwaitMetric("loopwatch_reconciles_total", controller, 484)
	server.AwaitMetric("loopwatch_conflicts_total", controller, 1)
	server.AwaitMetric("loopwatch_incidents_open", harness.Labels{"cluster": cluster, "type": "hot-loop", "severity": "warning"}, 1)
	server.AwaitMetric("loopwatch_alert_objects", harness.Labels{"type": "hot-loop", "app_kubernetes_io_name": "kiln-operator"}, 1)
	if api.lookups.Load() == 0 {
		t.Error("the kubernetes filter never looked the operator's pod up")
	}

	// The lines count once if they also come as the runtime wrote them, as from a collector.
	again := newContainerLog(t, t.TempDir(), kilnPod, "manager")
	again.append(append(slices.Clone(loop), longConflict("glaze", loop[459].at))...)
	again.append(passes("salt", start, 1)...)
	stdoutOf(t, ingestWith(t, "", "--server", server.URL(), "--cluster", cluster, again.path))
	awaitObjects(server, bisque, glaze,
		harness.Object{ObjectRef: kiln("raku"), Reconciles: 480}, harness.Object{ObjectRef: kiln("salt"), Reconciles: 1})
}

// awaitObjects waits until the server lists exactly these objects.
func awaitObjects(server *harness.Server, want ...harness.Object) {
	byName := cmpopts.SortSlices(func(a, b harness.Object) bool { return a.Name < b.Name })
	server.Await("exact counts", func() error {
		got, err := server.Objects()
		if err != nil {
			return err
		}
		if diff := cmp.Diff(want, got, byName); diff != "" {
			return errors.New("objects (-want +got):\n" + diff)
		}
		return nil
	})
}

// awaitHotLoop waits until an open hot loop on object is the only incident above info.
func awaitHotLoop(server *harness.Server, object harness.ObjectRef) (found harness.Incident) {
	server.Await("the hot loop", func() error {
		incidents, err := server.Incidents()
		if err != nil {
			return err
		}
		incidents = slices.DeleteFunc(incidents, func(i harness.Incident) bool { return i.Severity == "info" })
		if len(incidents) == 1 {
			found = incidents[0]
			if found.Type == "hot-loop" && found.Severity == "warning" && found.State == "open" && found.Object == object {
				return nil
			}
		}
		return fmt.Errorf("the incidents above info are %+v", incidents)
	})
	return found
}
