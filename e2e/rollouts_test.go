package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/e2e/harness"
)

const workloadKinds = "deployments,replicasets,statefulsets,daemonsets,jobs,poddisruptionbudgets,pods"

// Kubernetes' own controllers lose writes, retry and rewrite status all through a rollout.
func TestOrdinaryRolloutsRaiseNothing(t *testing.T) {
	c := loopwatch.StartCluster(t)
	manager := c.StartControllers()
	c.StartNodes(3)
	kubeconfig := c.Kubeconfig("alice")
	command := func(line string) *exec.Cmd {
		return kubectl(t, kubeconfig, strings.Fields(line+" --namespace shop")...)
	}
	run := func(line string) string { return string(stdoutOf(t, command(line))) }
	run("create namespace shop")
	growing := map[string]*harness.Process{"kube-controller-manager-cp1_kube-system_kube-controller-manager.log": manager}
	for kind := range strings.SplitSeq(workloadKinds, ",") {
		watch := command("get " + kind + " --watch --output-watch-events --show-managed-fields -o json")
		process := harness.Start(t, watch.Env, watch.Path, watch.Args[1:]...)
		t.Cleanup(process.Kill) // It does not exit with 0 on SIGTERM.
		growing[kind+"-watch.json"] = process
	}
	rollOut := func(lines ...string) {
		for _, line := range lines {
			run(line)
		}
		run("rollout status deployment/web statefulset/db daemonset/agent --timeout=90s")
	}

	rollOut("apply -f testdata/workloads.yaml")
	rollOut("set image deployment/web statefulset/db daemonset/agent main=registry.example.com/shop:v2")
	rollOut("scale deployment/web --replicas=20", "scale statefulset/db --replicas=1")
	rollOut("rollout undo deployment/web", "rollout restart daemonset/agent", "scale deployment/web --replicas=4")
	run("wait job/migrate --for=condition=Complete --timeout=90s")
	evidence := map[string]string{"objects.yaml": run("get " + workloadKinds + " --show-managed-fields -o yaml")}
	run("delete -f testdata/workloads.yaml --cascade=foreground --timeout=90s")
	evidence["events.json"] = run("get events -o json")
	for name, process := range growing {
		evidence[name] = process.Output()
	}

	report := reportOn(t, evidence, c.AuditLog)
	for _, i := range report.Incidents {
		if i.Severity != "info" {
			t.Errorf("%s %s, %s: %s", i.Severity, i.Type, i.Cause, i.Summary)
		}
	}
	// Silence proves nothing unless there was something to misjudge.
	if !slices.ContainsFunc(report.Objects, func(o harness.Object) bool { return o.Conflicts > 0 }) {
		t.Errorf("no conflict was seen among %+v", report.Objects)
	}
}

type report struct {
	Objects   []harness.Object   `json:"objects"`
	Incidents []harness.Incident `json:"incidents"`
}

// reportOn saves texts under their names, and runs the command line on them and on more files.
func reportOn(t *testing.T, texts map[string]string, files ...string) (r report) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range texts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	ingest := exec.CommandContext(t.Context(), loopwatch.Ingest, append(files, dir, "--output", "json")...)
	ingest.Stderr = t.Output()
	out, err := ingest.Output()
	if err == nil {
		err = json.Unmarshal(out, &r)
	}
	if err != nil {
		t.Fatalf("ingest: %v", err)
	}
	return r
}
