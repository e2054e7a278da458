package snapshot_test

import (
	"testing"

	"github.com/loopwatch/loopwatch/internal/kube/snapshot"
)

func TestPaused(t *testing.T) {
	for rest, want := range map[string]bool{
		`},"spec":{"suspend":true}`:                                     true,
		`},"spec":{"suspend":false,"paused":{"for":"1h"}}`:              false,
		`},"spec":{"managementState":"Unmanaged"}`:                      true,
		`,"annotations":{"kites.test/paused":""}}`:                      true,
		`,"annotations":{"kites.test/pause-reconciliation":"true"}}`:    true,
		`,"annotations":{"kites.test/paused":"false"}}`:                 false,
		`,"annotations":{"kites.test/last-paused":"yesterday"}}`:        false,
		`},"status":{"conditions":[{"type":"Paused","status":"True"}]}`: true,
	} {
		record, err := snapshot.Reduce([]byte(`{"kind":"Kite","metadata":{"name":"red"` + rest + `}`))
		if err != nil || record.Snapshot.Paused != want {
			t.Errorf("%s: paused is %t, with error %v", rest, record.Snapshot.Paused, err)
		}
	}
}

func TestObservedGenerationMayBeAString(t *testing.T) {
	for value, want := range map[string]int64{`3`: 3, `"3"`: 3, `-1`: -1, `"7d9f5c"`: 0} {
		record, err := snapshot.Reduce([]byte(`{"kind":"Kite","metadata":{"name":"red"},"status":{"observedGeneration":` + value + `}}`))
		if err != nil || record.Snapshot.ObservedGeneration != want {
			t.Errorf("%s: got %d, with error %v", value, record.Snapshot.ObservedGeneration, err)
		}
	}
}
