package intake

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestRelayKeepsEveryRecordInOrder(t *testing.T) {
	var input strings.Builder
	for i := range 3 * batchRecords {
		size := i % 300
		if i%1000 == 0 {
			size = batchBytes + i*40 // larger than a batch
		}
		fmt.Fprintf(&input, "line %d %s\n", i, strings.Repeat("x", size))
	}
	limits := Limits{Record: batchBytes + 100_000}
	var direct, relayItem collector
	relay := NewRelay(&relayItem)
	for _, sink := range []Sink{&direct, relay} {
		if err := ReadFile(strings.NewReader(input.String()), "a.log", limits, sink); err != nil {
			t.Fatal(err)
		}
	}
	relay.Close()
	if !slices.Equal(direct.texts(), relayItem.texts()) || relayItem.skipped[TooLarge] != 4 {
		t.Errorf("got %d records and %d too large, want %d and 4", len(relayItem.records), relayItem.skipped[TooLarge], len(direct.records))
	}
}
