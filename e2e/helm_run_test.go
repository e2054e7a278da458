package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/loopwatch/loopwatch/e2e/harness"
)

// The cluster has no node, so the test plays the kubelet: it runs each container's
// arguments on loopback, with its volume in a folder.
func TestHelmReleaseRunsTheRealPrograms(t *testing.T) {
	kubeconfig := startChartCluster(t)
	release := []string{"--kubeconfig", kubeconfig, "--namespace", chartNamespace, "loopwatch"}
	notes := stdoutOf(t, helm(t, append(append([]string{"install"}, release...), chartPath, fullValues)...))
	const service = "https://loopwatch.observe.svc:443"
	if !strings.Contains(string(notes), "Send logs to "+service+"/api/v1/logs") {
		t.Errorf("the notes lack the address:\n%s", notes)
	}

	const token = "0f3c9a7be2d14c58a6b1e07d94f2c3ab"
	certificate, key, client := loopbackCertificate(t)
	address, metrics := harness.FreeAddress(t), harness.FreeAddress(t)
	node := chartNode{
		manifests: stdoutOf(t, helm(t, append([]string{"get", "manifest"}, release...)...)),
		addresses: strings.NewReplacer("=:9470", "="+address, "=:9471", "="+metrics, service, "https://"+address),
		secrets: map[string]string{
			"db-app/uri":      borrowedDatabaseURL(t),
			"access/tokens":   cluster + " " + token + "\n",
			"access/token":    token,
			"access/htpasswd": "potter:$2b$04$KilnKilnKilnKilnKilnKesP.B1VYeYXSDl72GMt1Tnjrcl3RIFzy\n",
			"serving/tls.crt": certificate, "serving/tls.key": key, "serving/ca.crt": certificate,
		},
	}
	get := func(url string, status int, text string) func() error {
		return func() error {
			response, err := client.Get(url)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			if response.StatusCode != status || !strings.Contains(string(body), text) {
				return fmt.Errorf("%s answers %s: %s", url, response.Status, body)
			}
			return err
		}
	}

	server, container := node.run(t, "loopwatch", loopwatch.Server)
	for _, probe := range []*core.Probe{container.StartupProbe, container.LivenessProbe, container.ReadinessProbe} {
		if port := probe.HTTPGet.Port.String(); port != "metrics" {
			t.Errorf("%s is probed on the port %s, which may speak TLS", probe.HTTPGet.Path, port)
		}
		server.Await("a probe", get("http://"+metrics+probe.HTTPGet.Path, http.StatusOK, ""))
	}
	server.Await("a scrape", get("http://"+metrics+"/metrics", http.StatusOK, "loopwatch_database_up 1"))
	server.Await("a refusal", get("https://"+address+"/api/v1/objects", http.StatusUnauthorized, ""))

	account := asServiceAccount(t, kubeconfig, "loopwatch-watch")
	watch, _ := node.run(t, "loopwatch-watch", loopwatch.Ingest, "KUBECONFIG="+account)
	watch.Await("the watch's snapshots", get("https://potter:glaze-and-fire@"+address+"/api/v1/sources", http.StatusOK, `"kind":"snapshot"`))
	wantNoWritesOrSecrets(t, account)

	// The chart's role must cover all that the collector asks for, but for the groups that are not listed.
	account = asServiceAccount(t, kubeconfig, "loopwatch-collector")
	collector, _ := node.run(t, "loopwatch-collector", loopwatch.Ingest, "KUBECONFIG="+account)
	const denial = "May not list prometheusrules.monitoring.coreos.com and servicemonitors.monitoring.coreos.com across the cluster, " +
		"so faults in them can be missed. Ask for list and watch on them."
	collector.Await("only one denial", get("https://potter:glaze-and-fire@"+address+"/api/v1/sources", http.StatusOK, `"unseen":["`+denial+`"]`))
	collector.Await("the verdict", get("https://potter:glaze-and-fire@"+address+"/api/v1/verdict", http.StatusOK, "Cannot tell: may not list"))
	collector.Await("its metric", get("http://"+metrics+"/metrics", http.StatusOK, `loopwatch_collector_last_seen_timestamp_seconds{cluster="`+cluster+`"}`))
	wantNoWritesOrSecrets(t, account)
}

func wantNoWritesOrSecrets(t *testing.T, account string) {
	t.Helper()
	for _, request := range [][2]string{{"get", "secrets"}, {"list", "secrets"}, {"patch", "deployments.apps"}, {"delete", "services"}} {
		out, _ := kubectl(t, account, "auth", "can-i", "--namespace", chartNamespace, request[0], request[1]).Output() // "no" exits 1.
		if string(out) != "no\n" {
			t.Errorf("may it %v? %q", request, out)
		}
	}
}

type chartNode struct {
	manifests []byte
	addresses *strings.Replacer
	// secrets are keyed by "<Secret>/<key>".
	secrets map[string]string
}

func (n chartNode) run(t *testing.T, deployment, program string, env ...string) (*harness.Process, core.Container) {
	pod := manifest[apps.Deployment](t, n.manifests, "Deployment", deployment).Spec.Template.Spec
	if pod.EnableServiceLinks == nil || *pod.EnableServiceLinks {
		t.Errorf("%s would get the Service's LOOPWATCH_* variables", deployment)
	}
	container := pod.Containers[0]
	if want := "loopwatch-" + filepath.Base(program); container.Command[0] != want {
		t.Errorf("%s runs %v, want %s", deployment, container.Command, want)
	}
	dir := n.project(t, pod.Volumes[0].Projected)
	var args []string
	for _, arg := range container.Args {
		args = append(args, strings.Replace(n.addresses.Replace(arg), container.VolumeMounts[0].MountPath, dir, 1))
	}
	for _, variable := range container.Env {
		env = append(env, variable.Name+"="+variable.Value)
	}
	return harness.Start(t, env, program, args...), container
}

func (n chartNode) project(t *testing.T, volume *core.ProjectedVolumeSource) string {
	dir := t.TempDir()
	write := func(name, content string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), os.FileMode(*volume.DefaultMode)); err != nil {
			t.Fatal(err)
		}
	}
	for _, source := range volume.Sources {
		if source.ConfigMap != nil {
			for name, content := range manifest[core.ConfigMap](t, n.manifests, "ConfigMap", source.ConfigMap.Name).Data {
				write(name, content)
			}
			continue
		}
		for _, item := range source.Secret.Items {
			write(item.Path, n.secrets[source.Secret.Name+"/"+item.Key])
		}
	}
	return dir
}

// borrowedDatabaseURL starts a server for the sake of its private Postgres.
func borrowedDatabaseURL(t *testing.T) string {
	const portLine, socketDirLine = 3, 4
	lock := filepath.Join(loopwatch.StartServer(t).DataDir, "postgres", "postmaster.pid")
	lines := strings.Split(string(contentOf(t, lock)), "\n")
	return fmt.Sprintf("postgres://loopwatch@/postgres?host=%s&port=%s", lines[socketDirLine], lines[portLine])
}

// asServiceAccount returns a kubeconfig with only that account's rights.
func asServiceAccount(t *testing.T, kubeconfig, name string) string {
	config, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	for _, user := range config.AuthInfos {
		user.Impersonate = "system:serviceaccount:" + chartNamespace + ":" + name
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := clientcmd.WriteToFile(*config, path); err != nil {
		t.Fatal(err)
	}
	return path
}

// loopbackCertificate returns httptest's certificate and key as PEM, and a client that trusts them.
func loopbackCertificate(t *testing.T) (certificate, key string, client *http.Client) {
	donor := httptest.NewTLSServer(nil)
	t.Cleanup(donor.Close)
	der, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return encode("CERTIFICATE", donor.Certificate().Raw), encode("PRIVATE KEY", der), donor.Client()
}
