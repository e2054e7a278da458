package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/loopwatch/loopwatch/e2e/harness"
)

const (
	chartPath      = "../deploy/helm/loopwatch"
	chartNamespace = "observe"

	minimalValues   = "--values=testdata/helm/minimal.yaml"
	fullValues      = minimalValues + ",testdata/helm/full.yaml"
	watchOnlyValues = "--values=testdata/helm/watch-only.yaml"
	remoteValues    = "--values=testdata/helm/collector-only.yaml"
	openValues      = "--values=testdata/helm/open.yaml"
)

func TestHelmNamesWhatIsMissingOrWrong(t *testing.T) {
	for _, test := range []struct{ values, set, want string }{
		{minimalValues, "image.tag=", "Set image.repository and image.tag"},
		{minimalValues, "database.secret.name=", "Set database.secret.name"},
		{minimalValues, "auth.ingestTokens.secret.name=", "Set auth.ingestTokens.secret.name"},
		{minimalValues, "auth.basic.secret.name=", "Set auth.basic.secret.name or auth.proxy"},
		{minimalValues, "auth.proxy.userHeader=X-User", "trustedProxies together"},
		{minimalValues, "server.replicaCount=3", "replicaCount"},
		{minimalValues, "server.enabled=false", "set watch.enabled"},
		{fullValues, "serviceMonitor.interval=5m", "interval"},
		{fullValues, "watch.cluster=", "Set watch.cluster"},
		{fullValues, "watch.token.secret.name=", "Set watch.token.secret.name"},
		{fullValues, "watch.resources[1].resource=secrets", "Take Secrets out"},
		{fullValues, "watch.resources[1].resource=*", "'*' does not match"},
		{fullValues, "watch.resources[1].group=*", "'*' does not match"},
		{minimalValues, "collector.apiGroups[0]=*", "'*' does not match"},
		{minimalValues, "collector.apiGroups[0]=", "'' does not match"},
		{remoteValues, "collector.serverURL=", "collector.enabled and collector.serverURL"},
		{remoteValues, "collector.token.secret.name=", "Set collector.token.secret.name"},
	} {
		out, err := helm(t, "template", chartPath, test.values, "--set", test.set).CombinedOutput()
		if err == nil || !strings.Contains(string(out), test.want) {
			t.Errorf("%s: got %v, want a failure with %q:\n%s", test.set, err, test.want, out)
		}
	}
}

func TestHelmGivesThePickedLabelsToTheServerAndTheRules(t *testing.T) {
	manifests := stdoutOf(t, helm(t, "template", "lw", chartPath, fullValues, "--set", "server.alertLabels={owner,a.io/part-of}"))
	for _, want := range []string{"--alert-labels=owner,a.io/part-of", " owner, a_io_part_of # "} {
		if !strings.Contains(string(manifests), want) {
			t.Errorf("the manifests lack %q", want)
		}
	}
}

func TestHelmPackageHoldsTheRulesAndDashboardsUnchanged(t *testing.T) {
	dir := t.TempDir()
	stdoutOf(t, helm(t, "package", chartPath, "--version", "1.0.0", "--destination", dir))
	manifests := stdoutOf(t, helm(t, "template", "lw", filepath.Join(dir, "loopwatch-1.0.0.tgz"), fullValues))

	type prometheusRule struct {
		Metadata meta.ObjectMeta
		Spec     any
	}
	var wantRules any
	if err := yaml.Unmarshal(contentOf(t, rulesPath("rules.yaml")), &wantRules); err != nil {
		t.Fatal(err)
	}
	rule := manifest[prometheusRule](t, manifests, "PrometheusRule", "lw-loopwatch")
	if diff := cmp.Diff(wantRules, rule.Spec); diff != "" || rule.Metadata.Labels["release"] != "stack" {
		t.Errorf("the rules have the labels %v and differ (-source +chart):\n%s", rule.Metadata.Labels, diff)
	}

	wantBoards := map[string]string{}
	paths, _ := filepath.Glob("../deploy/grafana/*.json") // The pattern is valid.
	for _, path := range paths {
		wantBoards["loopwatch-"+filepath.Base(path)] = string(contentOf(t, path))
	}
	boards := manifest[core.ConfigMap](t, manifests, "ConfigMap", "lw-loopwatch-dashboards")
	if diff := cmp.Diff(wantBoards, boards.Data); diff != "" {
		t.Errorf("dashboards (-source +chart):\n%s", diff)
	}
}

func TestHelmChartPassesLintAndARestrictedAPIServer(t *testing.T) {
	kubeconfig := startChartCluster(t)
	dryRun := func(values ...string) *exec.Cmd {
		apply := kubectl(t, kubeconfig, "apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-")
		template := append([]string{"template", "loopwatch", chartPath, "--namespace", chartNamespace}, values...)
		apply.Stdin = bytes.NewReader(stdoutOf(t, helm(t, template...)))
		return apply
	}
	for _, values := range []string{minimalValues, fullValues, watchOnlyValues, remoteValues, openValues} {
		stdoutOf(t, helm(t, "lint", "--strict", chartPath, values))
		stdoutOf(t, dryRun(values))
	}

	out, err := dryRun(minimalValues, "--set=securityContext.allowPrivilegeEscalation=true").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "violate PodSecurity") {
		t.Errorf("the namespace let a privileged pod pass (%v):\n%s", err, out)
	}
}

// startChartCluster returns the kubeconfig of a cluster with the monitoring kinds and a restricted namespace.
func startChartCluster(t *testing.T) string {
	const manifest = "testdata/helm/cluster.yaml"
	c := loopwatch.StartCluster(t)
	kubeconfig := c.Kubeconfig("installer")
	stdoutOf(t, kubectl(t, kubeconfig, "create", "-f", manifest))
	c.InstallFile(manifest) // Waits until the kinds are served.
	return kubeconfig
}

func helm(t *testing.T, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), harness.Required(t, "helm"), args...)
	command.Env = []string{"HOME=" + t.TempDir()} // None of the developer's clusters or plugins.
	return command
}

func kubectl(t *testing.T, kubeconfig string, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), harness.Required(t, "kubectl"), args...)
	command.Env = []string{"HOME=" + filepath.Dir(kubeconfig), "KUBECONFIG=" + kubeconfig}
	return command
}

// stdoutOf runs a command that must succeed.
func stdoutOf(t *testing.T, command *exec.Cmd) []byte {
	t.Helper()
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, out, &stderr)
	}
	return out
}

func contentOf(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// manifest picks one object from a stream of YAML documents.
func manifest[T any](t *testing.T, manifests []byte, kind, name string) (object T) {
	t.Helper()
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifests))
	for {
		var document json.RawMessage
		if err := decoder.Decode(&document); err != nil {
			t.Fatalf("look for the %s %s: %v", kind, name, err)
		}
		var head meta.PartialObjectMetadata
		if json.Unmarshal(document, &head) != nil || head.Kind != kind || head.Name != name {
			continue
		}
		if err := json.Unmarshal(document, &object); err != nil {
			t.Fatal(err)
		}
		return object
	}
}
