// Package e2e tests loopwatch's built programs with real Kubernetes, Prometheus, Fluent Bit and
// Postgres.
package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/loopwatch/loopwatch/e2e/harness"
)

var loopwatch harness.Programs

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "loopwatch-e2e-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if loopwatch, err = harness.Build(dir); err != nil {
		return err
	}
	m.Run()
	return nil
}
