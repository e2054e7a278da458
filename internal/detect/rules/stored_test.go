package rules

import (
	"testing"

	"github.com/fxamacker/cbor/v2"
)

func TestStoredNumbersAndPositionsKeepTheirMeaning(t *testing.T) {
	for want, value := range map[string]any{
		"[1, 2, 3, 4, 5]": []int{int(statusSaysFailed), int(statusSaysFine), int(statusIsBehind), int(statusContradicts), int(statusLacksWrite)},
		"[1, 2]":          slotCount{Slot: 1, Conflicts: 2},
	} {
		stored, err := cbor.Marshal(value)
		if got, _ := cbor.Diagnose(stored); err != nil || got != want {
			t.Errorf("%T is stored as %s, want %s: %v", value, got, want, err)
		}
	}
}
