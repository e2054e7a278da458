package intake

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestRelayKeepsEveryRecordInOrder(t *testing.T) {
	var input strings.Builder
	for i := range 3 * parcelRecords {
		size := i % 300
		if i%1000 == 0 {
			size = parcelBytes + i*40 // larger than a parcel, and later than the limit
		}
		fmt.Fprintf(&input, "line %d %s\n", i, strings.Repeat("x", size))
	}
	limits := Limits{Record: parcelBytes + 100_000}
	var direct, relayed collector
	relay := NewRelay(&relayed)
	for _, sink := range []Sink{&direct, relay} {
		if err := ReadFile(strings.NewReader(input.String()), "a.log", limits, sink); err != nil {
			t.Fatal(err)
		}
	}
	relay.Close()
	if !slices.Equal(direct.texts(), relayed.texts()) || relayed.skipped[TooLarge] != 4 {
		t.Errorf("got %d records and %d too large, want %d and 4", len(relayed.records), relayed.skipped[TooLarge], len(direct.records))
	}
}
