package query

import (
	"errors"
	"math"
	"slices"
	"testing"
)

func TestCursorRoundTrip(t *testing.T) {
	keys := []int64{0, 12, math.MaxInt64}
	got, err := decodeCursor(encodeCursor("objects-ranked", keys), "objects-ranked", 3)
	if err != nil || !slices.Equal(got, keys) {
		t.Errorf("got %v, %v; want %v", got, err, keys)
	}
}

func TestForeignCursorsAreRefused(t *testing.T) {
	for name, cursor := range map[string]string{
		"not base64":    "%%%",
		"another list":  encodeCursor("problems", []int64{1}),
		"too many keys": encodeCursor("objects", []int64{1, 2}),
		"not a number":  encodeCursor("objects:!", nil),
	} {
		if _, err := decodeCursor(cursor, "objects", 1); !errors.Is(err, ErrBadCursor) {
			t.Errorf("%s: got %v, want ErrBadCursor", name, err)
		}
	}
}
