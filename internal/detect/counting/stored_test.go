package counting

import (
	"testing"

	"github.com/fxamacker/cbor/v2"
)

func TestStoredNumbersAndPositionsKeepTheirMeaning(t *testing.T) {
	for want, value := range map[string]any{
		"[0, 1, 2, 3, 4]": []int{int(proofStart), int(proofMaybeStart), int(proofChildStart), int(proofClose), int(proofError)},
		"[1, 2, true]":    passID{ID: 1, Seen: 2, Failed: true},
	} {
		stored, err := cbor.Marshal(value)
		if got, _ := cbor.Diagnose(stored); err != nil || got != want {
			t.Errorf("%T is stored as %s, want %s: %v", value, got, want, err)
		}
	}
}
