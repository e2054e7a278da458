package harness

import (
	"testing"
	"time"
)

const (
	// patience is generous because it only matters when a test is failing.
	patience     = 90 * time.Second
	pollInterval = 100 * time.Millisecond
)

// Eventually calls check until it returns nil. At the deadline it fails the
// test with the last error, which should say what was seen instead.
func Eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	deadline := time.After(patience)
	for {
		err := check()
		if err == nil {
			return
		}
		select {
		case <-deadline:
			t.Fatalf("waited %s for %s: %v", patience, what, err)
		case <-time.After(pollInterval):
		}
	}
}
