package wire

import (
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/loopwatch/loopwatch/internal/model"
)

// A renamed key would still round-trip, but would lose what is already stored.
func TestTheKeysOfADetailsExtrasStay(t *testing.T) {
	encoded, err := cbor.Marshal(detailExtras{Fields: []string{"spec.height"}, Wait: time.Nanosecond, Event: &model.Event{}})
	if err != nil {
		t.Fatal(err)
	}
	got, err := cbor.Diagnose(encoded)
	if want := `{"event": {"id": 0, "count": 0}, "fields": ["spec.height"], "wait": 1}`; err != nil || got != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}
