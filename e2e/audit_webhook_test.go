package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/e2e/harness"
)

const bellKind = `{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"bells.example.com"},
"spec":{"group":"example.com","scope":"Namespaced","names":{"plural":"bells","kind":"Bell"},
"versions":[{"name":"v1","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object"}}}]}}`

// The API server posts to a server that wants TLS and a token, with the files in deploy/audit.
func TestTheAuditWebhookDelivers(t *testing.T) {
	t.Parallel()
	dir, address, deploy := t.TempDir(), harness.FreeAddress(t), filepath.Join(loopwatch.Root, "deploy", "audit")
	save := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	certificate, key, client := loopbackCertificate(t)
	server := harness.Start(t, nil, loopwatch.Server, "--listen", address, "--data-dir", t.TempDir(),
		"--tls-cert-file", save("ca.crt", certificate), "--tls-key-file", save("tls.key", key), "--ingest-tokens-file", save("tokens", "prod chime\n"))
	get := func(path string, into any) error {
		response, err := client.Get("https://" + address + "/api/v1/" + path)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		return json.NewDecoder(response.Body).Decode(into)
	}
	server.Await("the server to be ready", func() error { return get("verdict", new(struct{})) })

	example, err := os.ReadFile(filepath.Join(deploy, "webhook.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	save("token", "chime\n")
	c := harness.StartClusterWithFlags(t, map[string]string{
		"audit-policy-file":            filepath.Join(deploy, "policy.yaml"),
		"audit-webhook-config-file":    save("webhook.yaml", strings.NewReplacer("loopwatch.example.com:9470", address, "/etc/kubernetes/loopwatch", dir).Replace(string(example))),
		"audit-webhook-batch-max-wait": "200ms",
	})
	kubeconfig := c.Kubeconfig("alice")
	run := func(line string) { stdoutOf(t, kubectl(t, kubeconfig, strings.Fields(line)...)) }
	c.InstallFile(save("kind.json", bellKind))
	bells := ""
	for _, name := range []string{"spared", "deleted", "swept", "last"} {
		bells += fmt.Sprintf(`{"apiVersion":"example.com/v1","kind":"Bell","metadata":{"name":%[1]q,"labels":{"name":%[1]q}}}`, name)
	}
	run("create -f " + save("bells.json", bells))
	run("delete bell spared --dry-run=server")
	run("delete bell deleted")
	run("delete --raw /apis/example.com/v1/namespaces/default/bells?labelSelector=name=swept")
	run("label bell last rung=yes --as bob --as-group system:masters")

	server.Await("the bells' events", func() error {
		var page struct {
			Items []struct {
				Name   string
				Writes int
				Trace  struct{ Exists *string }
			}
		}
		if err := get("objects?cluster=prod&limit=1000", &page); err != nil {
			return err
		}
		want := map[string]string{"spared": "1 true", "deleted": "1 false", "swept": "1 false", "last": "2 true"}
		got := map[string]string{}
		for _, object := range page.Items {
			if want[object.Name] != "" {
				got[object.Name] = fmt.Sprint(object.Writes, object.Trace.Exists != nil)
			}
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("writes and existence are %v, want %v", got, want)
		}
		return nil
	})

	explain := exec.CommandContext(t.Context(), loopwatch.Ingest, "--explain", c.AuditLog)
	if out := string(stdoutOf(t, explain)); !strings.Contains(out, "user=bob agent=kubectl impersonatedBy=alice") {
		t.Errorf("bob's write is not told in:\n%s", out)
	}
}
