package e2e

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/e2e/harness"
	"github.com/loopwatch/loopwatch/e2e/orchard/api"
)

func TestCollectorFeedsAServer(t *testing.T) {
	t.Parallel()
	s, server := startScanned(t), loopwatch.StartServer(t, "--alert-labels", "team", "--config", "testdata/impatient.yaml")
	kubeconfig := s.Kubeconfig(scanUser + "collector")
	collect := func(flags ...string) *harness.Process {
		return harness.Start(t, nil, loopwatch.Ingest, append(flags, "--scan", "--server", server.URL(), "--cluster", cluster, "--kubeconfig", kubeconfig)...)
	}
	awaitIncident := func(collector *harness.Process, name, kind, field string) {
		t.Helper()
		collector.Await("the incident of "+name, func() error {
			incidents, err := server.Incidents()
			_, byName := harmful(incidents)
			return errors.Join(err, same("its type and field", []string{byName[name].Type + " " + byName[name].Field}, kind+" "+field))
		})
	}
	start := time.Now().Add(-5 * time.Minute)
	operator, lines := s.startPod(podNamespace, kilnPod, map[string]string{"team": "clay"}), passes("raku", start, 30)
	operator.print(lines[:10]...)

	// With no restart, it picks up an operator and a CRD. It leaves the logs to the shipper.
	collector := collect()
	collector.Await("the kinds of the start to be watched", func() error {
		if !slices.ContainsFunc(scanRequests(t, s.AuditLog), func(r auditEvent) bool { return r.Verb == "watch" && r.ObjectRef.Resource == "kilns" }) {
			return errors.New("the audit log has no watch of kilns")
		}
		return nil
	})
	_, kinds := api.Types()
	s.Install(kinds...)
	s.loopSilently("south-bed")
	awaitIncident(collector, "south-bed", "hot-loop", "status.samples")
	s.startOOMKilledOperator()
	awaitIncident(collector, "pruner", "operator-fault", "")
	collector.Stop()
	if requests := s.node.Requests(operator.log); requests > 0 {
		t.Errorf("asked for a log %d times, without --logs", requests)
	}

	collect("--logs")
	awaitPasses := func(want int) {
		t.Helper()
		awaitObjects(server, harness.Object{ObjectRef: kiln("raku"), Reconciles: want})
	}
	awaitPasses(10)
	s.node.CutStreams()
	operator.print(lines[10:20]...)
	awaitPasses(20)

	// The shipper sends those 20 again, and 10 that the collector has yet to read.
	file := newContainerLog(t, t.TempDir(), kilnPod, "manager")
	file.append(lines...)
	stdoutOf(t, ingestWith(t, "", "--server", server.URL(), "--cluster", cluster, file.path))
	awaitPasses(30)
	operator.print(lines[20:]...)
	operator.print(passes("bisque", start.Add(time.Minute), 2)...)
	awaitObjects(server, harness.Object{ObjectRef: kiln("raku"), Reconciles: 30}, harness.Object{ObjectRef: kiln("bisque"), Reconciles: 2})
	operator.print(passes("anagama", time.Now().Add(-2*time.Minute), 240)...)
	server.AwaitMetric("loopwatch_alert_objects", harness.Labels{"operator": "kiln-operator", "team": "clay"}, 1)
	checkOnlyRead(t, s.AuditLog)
}
