// Package harness runs loopwatch's programs, and others beside them, as real
// processes on loopback. It sees them only as a user does.
package harness

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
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

// Required returns the path of a program that `make e2e` installs.
func Required(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		t.Fatalf("%s is not on PATH; `make e2e` installs it and runs this test", program)
	}
	return path
}

// BuildCommand builds a command of this module, such as "./orchard", and returns its path.
// It takes -trimpath from the test's own build, so that the two share compiled packages.
func (p Programs) BuildCommand(t testing.TB, command string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), filepath.Base(command))
	build := exec.Command("go", "build", "-C", filepath.Join(p.Root, "e2e"), fmt.Sprint("-trimpath=", Trimmed()), "-o", path, command)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build %s: %v\n%s", command, err, out)
	}
	return path
}

// Trimmed reports whether the test was built with -trimpath.
func Trimmed() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-trimpath", Value: "true"})
}
