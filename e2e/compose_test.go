package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/loopwatch/loopwatch/e2e/harness"
)

const composeDir = "../deploy/compose"

type composeService struct {
	Ports, Volumes []string
}

func composeServices(t *testing.T) map[string]composeService {
	var file struct{ Services map[string]composeService }
	if err := yaml.Unmarshal(contentOf(t, filepath.Join(composeDir, "compose.yaml")), &file); err != nil || len(file.Services) == 0 {
		t.Fatalf("compose.yaml has no services: %v", err)
	}
	return file.Services
}

// mount lays out a service's files as its container sees them, and returns their root.
func (s composeService) mount(t *testing.T) string {
	root := t.TempDir()
	for _, volume := range s.Volumes {
		if !strings.HasPrefix(volume, ".") {
			continue
		}
		parts := strings.Split(volume, ":")
		source, target := filepath.Join(composeDir, parts[0]), filepath.Join(root, parts[1])
		if err := os.MkdirAll(filepath.Dir(target), 0o750); err != nil {
			t.Fatal(err)
		}
		stdoutOf(t, exec.CommandContext(t.Context(), "cp", "-R", source, target))
	}
	return root
}

func TestComposeMountsFilesThatExistAndPublishesOnLoopback(t *testing.T) {
	for name, service := range composeServices(t) {
		service.mount(t)
		for _, port := range service.Ports {
			if !strings.HasPrefix(port, "127.0.0.1:") {
				t.Errorf("%s publishes %s off loopback", name, port)
			}
		}
	}
}

func TestComposePrometheusLoadsTheRules(t *testing.T) {
	config := filepath.Join(composeServices(t)["prometheus"].mount(t), "etc/prometheus/prometheus.yml")
	out := stdoutOf(t, exec.CommandContext(t.Context(), harness.Required(t, "promtool"), "check", "config", config))
	if !strings.Contains(string(out), "1 rule files found") {
		t.Errorf("promtool found no rules:\n%s", out)
	}
}

func TestComposeAlertmanagerRoutesBySeverity(t *testing.T) {
	config := filepath.Join(composeServices(t)["alertmanager"].mount(t), "etc/alertmanager/alertmanager.yml")
	amtool := harness.Required(t, "amtool")
	stdoutOf(t, exec.CommandContext(t.Context(), amtool, "check-config", config))
	for severity, receiver := range map[string]string{"critical": "pager", "warning": "tickets"} {
		stdoutOf(t, exec.CommandContext(t.Context(), amtool, "config", "routes", "test",
			"--config.file", config, "--verify.receivers", receiver, "severity="+severity))
	}
}
