package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	kubeconfigapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/loopwatch/loopwatch/e2e/harness"
	"github.com/loopwatch/loopwatch/e2e/orchard/api"
)

const (
	// scanUser begins the name of every user that scans.
	scanUser = "scan-"
	// loggedPassword is in the kiln operator's errors.
	loggedPassword = "c0ne-six-glaze"
)

var operatorLabels = map[string]string{"control-plane": "controller-manager"}

// The scans run side by side on one cluster, with the default thresholds.
func TestScanOfARealCluster(t *testing.T) {
	t.Parallel()
	_, kinds := api.Types()
	s := startScanned(t, kinds...)
	s.addFaults()
	s.addHarmlessThings()

	var scans sync.WaitGroup
	for name, scan := range map[string]func(*testing.T, string){
		"with only a kubeconfig":       scanWithDefaults,
		"with rights in one namespace": scanOneNamespace,
		"as a kubectl plugin":          scanAsPlugin,
		"with an exec kubeconfig":      scanWithExec,
	} {
		user, group := scanUser+strings.ReplaceAll(name, " ", "-"), "system:masters"
		if strings.Contains(name, "one namespace") {
			group = "valley-readers"
		}
		kubeconfig := s.KubeconfigInGroups(user, group)
		// Not t.Parallel, which would run only as many as there are cores. They mostly wait.
		scans.Go(func() { t.Run(name, func(t *testing.T) { scan(t, kubeconfig) }) })
	}
	scans.Wait()
	t.Run("only reads", func(t *testing.T) { checkOnlyRead(t, s.AuditLog) })
}

func (s *scanned) addFaults() {
	s.loopSilently("south-bed")

	web := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
	s.every(2*time.Second, func(ctx context.Context, turn int) error {
		writer := []string{"git-sync", "night-scaler"}[turn%2]
		return s.client.Patch(ctx, web, mergePatch(`{"spec":{"replicas":%d}}`, 2+turn%2), client.FieldOwner(writer))
	})

	s.createKiln("raku")
	s.startPod(podNamespace, kilnPod, nil).keepPrinting(15*time.Second, func(at time.Time) logLine {
		return kilnLine(at, "raku", "error", "Reconciler error", `,"error":"open https://potter:`+loggedPassword+`@burner.example.com: 401 Unauthorized"`)
	})

	guard := s.startPod("frost-system", "frost-guard-5f9d8b7c64-m4tkd", operatorLabels)
	crashed := time.Now().Add(-61 * time.Second)
	guard.print(logLine{crashed, fmt.Sprintf(`{"level":"info","ts":%q,"msg":"Starting workers","controller":"heater","worker count":1}`, crashed.Format(time.RFC3339))})
	for line := range strings.SplitSeq("panic: runtime error: integer divide by zero\n\ngoroutine 88 [running]:\n"+
		"example.org/frost/internal/controller.share(...)\n\t/workspace/internal/controller/heater.go:57 +0x1d", "\n") {
		crashed = crashed.Add(time.Microsecond)
		guard.print(logLine{crashed, line})
	}
	guard.crashLoop("Error", 2)
	s.startOOMKilledOperator()
}

// startOOMKilledOperator adds an operator that holds a Lease, and has logged nothing.
func (s *scanned) startOOMKilledOperator() {
	pruner := s.startPod("frost-system", "pruner-7b5c4d6f98-r7wzn", operatorLabels)
	s.create(&coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: "frost-system", Name: "pruner.orchard.example.org"},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity:       new(pruner.pod.Name + "_5d0e7c1b-3a94-4f26-8b57-c1e2a9d04f63"),
			LeaseDurationSeconds: new(int32(15)), RenewTime: new(metav1.NewMicroTime(time.Now().Add(-time.Minute))),
		},
	})
	pruner.crashLoop("OOMKilled", 137)
}

func (s *scanned) createKiln(name string) {
	s.create(&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "pottery.example.org/v1", "kind": "Kiln", "metadata": map[string]any{"namespace": "studio", "name": name},
	}})
}

// addHarmlessThings adds a poller and an application. The left-over Lease is in scanned.yaml.
func (s *scanned) addHarmlessThings() {
	tree := object[api.Tree]("windbreak", api.Spec{})
	s.create(tree)
	s.every(10*time.Second, func(ctx context.Context, _ int) error {
		patch := mergePatch(`{"status":{"lastChecked":%q}}`, time.Now().UTC().Format(time.RFC3339))
		return s.client.Status().Patch(ctx, tree, patch, client.FieldOwner("tree-operator"))
	})
	s.startPod(orchardNamespace, "tree-operator-6d8f7c9b54-x2lqp", operatorLabels).keepPrinting(10*time.Second, func(at time.Time) logLine {
		return logLine{at, fmt.Sprintf(`{"level":"info","ts":%q,"msg":"Successfully reconciled","controller":"tree","controllerGroup":%q,"controllerKind":"Tree",`+
			`"Tree":{"name":"windbreak","namespace":"valley"},"namespace":"valley","name":"windbreak","reconcileID":"%x"}`, at.Format(time.RFC3339), api.Group, at.UnixNano())}
	})

	// Where it may read no roles or Leases, the scan may take any pod for an operator.
	for _, namespace := range []string{"shop", orchardNamespace} {
		s.startPod(namespace, "checkout-8c6b5d7f49-h5n2v", nil).keepPrinting(2*time.Second, func(at time.Time) logLine {
			return logLine{at, fmt.Sprintf(`{"level":"error","ts":%q,"msg":"Failed to charge the card","name":"order-17","error":"402 Payment Required"}`, at.Format(time.RFC3339))}
		})
		mailer := s.startPod(namespace, "mailer-9d7c6b8f52-k8p4w", nil)
		mailer.print(logLine{time.Now().Add(-time.Minute), "panic: no mail server is set"})
		mailer.crashLoop("Error", 2)
	}
}

type scanReport struct {
	report
	Verdict struct {
		State  string   `json:"state"`
		Unseen []string `json:"unseen"`
	} `json:"verdict"`
	MostWritten []struct {
		Object harness.ObjectRef `json:"object"`
		Writer string            `json:"writer"`
		Field  string            `json:"field"`
	} `json:"most_written"`
}

// ingestWith runs the command line with a kubeconfig, and nothing else in its environment.
func ingestWith(t *testing.T, kubeconfig string, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), loopwatch.Ingest, args...)
	command.Env = []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + kubeconfig}
	return command
}

func decode[T any](t *testing.T, text []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

// harmful describes the incidents above info, and gives them by their objects' names.
func harmful(incidents []harness.Incident) (all []string, byName map[string]harness.Incident) {
	byName = map[string]harness.Incident{}
	for _, i := range incidents {
		if i.Severity != "info" {
			all, byName[i.Object.Name] = append(all, fmt.Sprintf("%s: %s %s", i.Object.Name, i.State, i.Type)), i
		}
	}
	return all, byName
}

func scanWithDefaults(t *testing.T, kubeconfig string) {
	saved := filepath.Join(t.TempDir(), "evidence.jsonl")
	out := stdoutOf(t, ingestWith(t, kubeconfig, "--scan", "--output", "json", "--save", saved))
	r := decode[scanReport](t, out)
	all, byName := harmful(r.Incidents)
	var written []string
	for _, w := range r.MostWritten {
		written = append(written, w.Object.Name+" "+w.Writer+" "+w.Field)
	}
	guard, pruner := byName["frost-guard"], byName["pruner"]
	err := errors.Join(
		same("incidents above info", all,
			"frost-guard: open operator-fault", "pruner: open operator-fault", "raku: open error-loop", "south-bed: open hot-loop", "web: open fight"),
		same("the silent loop's field", []string{byName["south-bed"].Field}, "status.samples"),
		same("the fight's field", []string{byName["web"].Field}, "spec.replicas"),
		same("the fight's writers", byName["web"].Writers, "git-sync", "night-scaler"),
		mentions("the error loop's summary", byName["raku"].Summary, "401 Unauthorized"),
		same("the crashes", []string{guard.Cause + " " + guard.Severity, pruner.Cause + " " + pruner.Severity}, "crash critical", "crash critical"),
		mentions("the crash's summary", guard.Summary, "integer divide by zero"),
		mentions("the crash's site", guard.Site, "controller/heater.go:57"),
		mentions("the OOM kill's summary", pruner.Summary, "memory"),
		same("the most written object", written[:min(len(written), 1)], "south-bed soil-operator status.samples"),
		// Two operators log no clean pass. Nothing else may go unseen.
		same("unseen", slices.DeleteFunc(r.Verdict.Unseen, func(s string) bool { return strings.Contains(s, "no clean pass is logged") })),
	)
	// Silence proves nothing unless there was something to misjudge.
	if !slices.ContainsFunc(r.Objects, func(o harness.Object) bool { return o.Name == "windbreak" && o.Reconciles > 72 }) {
		err = errors.Join(err, errors.New("the poller's old and new passes were not all seen"))
	}
	if err != nil {
		t.Errorf("%v\nin the report\n%s", err, out)
	}

	again := stdoutOf(t, ingestWith(t, "", saved, "--output", "json"))
	if diff := cmp.Diff(decode[any](t, out), decode[any](t, again)); diff != "" {
		t.Errorf("the saved evidence gives another report (-scan +saved):\n%s", diff)
	}
	if bytes.Contains(slices.Concat(out, contentOf(t, saved)), []byte(loggedPassword)) {
		t.Error("the report or the saved evidence holds a logged password")
	}
}

func editKubeconfig(t *testing.T, path string, edit func(*kubeconfigapi.Context, *kubeconfigapi.AuthInfo)) {
	t.Helper()
	config, err := clientcmd.LoadFromFile(path)
	if err == nil {
		current := config.Contexts[config.CurrentContext]
		edit(current, config.AuthInfos[current.AuthInfo])
		err = clientcmd.WriteToFile(*config, path)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func scanOneNamespace(t *testing.T, kubeconfig string) {
	editKubeconfig(t, kubeconfig, func(c *kubeconfigapi.Context, _ *kubeconfigapi.AuthInfo) { c.Namespace = orchardNamespace })
	out := stdoutOf(t, ingestWith(t, kubeconfig, "--scan", "--output", "json"))
	r := decode[scanReport](t, out)
	all, _ := harmful(r.Incidents)
	unseen := strings.Join(r.Verdict.Unseen, "\n")
	err := errors.Join(
		same("incidents above info", all, "south-bed: open hot-loop"),
		mentions("unseen", unseen, "pods"), mentions("unseen", unseen, "leases"), mentions("unseen", unseen, orchardNamespace),
	)
	if !slices.ContainsFunc(r.Objects, func(o harness.Object) bool { return o.Name == "windbreak" && o.Reconciles > 72 }) {
		err = errors.Join(err, errors.New("the log of the namespace's operator was not read"))
	}
	if err != nil {
		t.Errorf("%v\nin the report\n%s", err, out)
	}
}

func scanAsPlugin(t *testing.T, kubeconfig string) {
	bin := t.TempDir()
	if err := os.Symlink(loopwatch.Ingest, filepath.Join(bin, "kubectl-loopwatch")); err != nil {
		t.Fatal(err)
	}
	plugin := kubectl(t, kubeconfig, "loopwatch", "-n", "frost-system", "--for", "20s", "--fail-on", "critical")
	plugin.Env, plugin.Stderr = append(plugin.Env, "PATH="+bin), t.Output()
	out, _ := plugin.Output() // The exit code tells.
	if text := string(out); plugin.ProcessState.ExitCode() != 1 || !strings.Contains(text, "frost-guard") || strings.Contains(text, "raku") {
		t.Errorf("want exit status 1 and only the namespace's findings, got %v and\n%s", plugin.ProcessState, out)
	}
}

func scanWithExec(t *testing.T, kubeconfig string) {
	credential := filepath.Join(t.TempDir(), "credential.json")
	editKubeconfig(t, kubeconfig, func(_ *kubeconfigapi.Context, user *kubeconfigapi.AuthInfo) {
		const version = "client.authentication.k8s.io/v1"
		text := fmt.Appendf(nil, `{"apiVersion":%q,"kind":"ExecCredential","status":{"clientCertificateData":%q,"clientKeyData":%q}}`,
			version, user.ClientCertificateData, user.ClientKeyData)
		if err := os.WriteFile(credential, text, 0o600); err != nil {
			t.Fatal(err)
		}
		*user = kubeconfigapi.AuthInfo{Exec: &kubeconfigapi.ExecConfig{
			APIVersion: version, Command: harness.Required(t, "cat"), Args: []string{credential}, InteractiveMode: kubeconfigapi.NeverExecInteractiveMode,
		}}
	})
	out := stdoutOf(t, ingestWith(t, "", "--scan", "--kubeconfig", kubeconfig, "--for", "20s", "--output", "json"))
	if _, byName := harmful(decode[scanReport](t, out).Incidents); byName["raku"].Type != "error-loop" {
		t.Errorf("the error loop is not in\n%s", out)
	}
}

type auditEvent struct {
	Verb, RequestURI string
	User             struct{ Username string }
	ObjectRef        struct{ Resource string }
}

// scanRequests gives the requests that the scans have made so far.
func scanRequests(t *testing.T, auditLog string) (requests []auditEvent) {
	text := contentOf(t, auditLog)
	for line := range bytes.Lines(text[:bytes.LastIndexByte(text, '\n')+1]) {
		if e := decode[auditEvent](t, line); strings.HasPrefix(e.User.Username, scanUser) {
			requests = append(requests, e)
		}
	}
	return requests
}

// checkOnlyRead wants the scans to have done nothing but read, and never to have asked for Secrets.
func checkOnlyRead(t *testing.T, auditLog string) {
	verbs := map[string]bool{}
	for _, r := range scanRequests(t, auditLog) {
		verbs[r.Verb] = true
		if r.ObjectRef.Resource == "secrets" {
			t.Errorf("%s asked for %s", r.User.Username, r.RequestURI)
		}
	}
	if err := same("the verbs", slices.Collect(maps.Keys(verbs)), "get", "list", "watch"); err != nil {
		t.Error(err)
	}
}

func TestScanWithNoReachableCluster(t *testing.T) {
	t.Parallel()
	address, kubeconfig := harness.FreeAddress(t), filepath.Join(t.TempDir(), "kubeconfig")
	text := fmt.Appendf(nil, `{"apiVersion":"v1","kind":"Config","current-context":"gone","contexts":[{"name":"gone","context":{"cluster":"gone"}}],`+
		`"clusters":[{"name":"gone","cluster":{"server":"http://%s"}}]}`, address)
	if err := os.WriteFile(kubeconfig, text, 0o600); err != nil {
		t.Fatal(err)
	}
	scan := ingestWith(t, kubeconfig, "--scan")
	out, _ := scan.CombinedOutput() // The exit code tells.
	if scan.ProcessState.ExitCode() != 2 || !bytes.Contains(out, []byte(address)) {
		t.Errorf("want exit status 2 and the address, got %v and\n%s", scan.ProcessState, out)
	}
}
