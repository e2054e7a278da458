package harness

import (
	"testing"
	"time"
)

const (
	// waitTimeout is generous because it only matters when a test is failing.
	waitTimeout  = 90 * time.Second
	pollInterval = 100 * time.Millisecond
)

// Eventually calls check until it returns nil. At the deadline it fails the
// test with the last error, which should say what was seen instead.
func Eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	deadline := time.After(waitTimeout)
	for {
		err := check()
		if err == nil {
			return
		}
		select {
		case <-deadline:
			t.Fatalf("waited %s for %s: %v", waitTimeout, what, err)
		case <-time.After(pollInterval):
		}
	}
}
