// Package harness runs loopwatch's programs, and others beside them, as real
// processes on loopback. It sees them only as a user does.
package harness

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Programs are loopwatch's programs, built from the checkout.
type Programs struct {
	// Root is the checkout, for the files under deploy/.
	Root   string
	Server string
	Ingest string
}

// Build builds both programs into dir. Call it once, from TestMain.
func Build(dir string) (Programs, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return Programs{}, fmt.Errorf("find the checkout: %w", err)
	}
	root := filepath.Dir(filepath.Dir(strings.TrimSpace(string(goMod))))
	if out, err := exec.Command("go", "build", "-C", root, "-o", dir, "./cmd/server", "./cmd/ingest").CombinedOutput(); err != nil {
		return Programs{}, fmt.Errorf("build loopwatch: %w\n%s", err, out)
	}
	return Programs{Root: root, Server: filepath.Join(dir, "server"), Ingest: filepath.Join(dir, "ingest")}, nil
}

// Optional returns the path of a program that the project cannot install, and
// skips the test, saying where to get it, if it is not on PATH.
func Optional(t testing.TB, program, source string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		t.Skipf("%s is not on PATH; to run this test, install it from %s", program, source)
	}
	return path
}
