package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/cli"
)

func runAs(t *testing.T, path string, args ...string) result {
	var stdout, stderr strings.Builder
	code := cli.MainAs(t.Context(), path, args, strings.NewReader(""), &stdout, &stderr)
	return result{code, stdout.String(), stderr.String()}
}

func TestCompletion(t *testing.T) {
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, os.WriteFile(kubeconfig, []byte(`{"contexts":[{"name":"studio"},{"name":"yard"}]}`), 0o600))
	t.Setenv("KUBECONFIG", kubeconfig)
	for typed, want := range map[string]string{
		"--fail":        "--fail-on --fail-on-unknown :4",
		"-o ":           "text json markdown :4",
		"--output=j":    "json :4",
		"--output = m":  "markdown :4",
		"--fail-on w":   "warning :4",
		"--context ":    "studio yard :4",
		"--for ":        ":4",
		"--save ":       ":0",
		"--explain log": ":0",
		"":              ":0",
	} {
		words := strings.Split(typed, " ")
		for _, r := range []result{runAs(t, "/bin/kubectl_complete-loopwatch", words...), run(t, "", append([]string{"__complete"}, words...)...)} {
			if got := strings.Join(strings.Fields(r.stdout), " "); got != want {
				t.Errorf("%q is completed with %q, want %q", typed, got, want)
			}
		}
	}
	run(t, "", "--completion", "zsh").want(t, 0, "compdef", "")
	run(t, "", "--completion", "csh").want(t, 2, "", "must be one of")
}
