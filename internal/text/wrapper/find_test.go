package wrapper

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestContainsAtAgreesWithContains(t *testing.T) {
	const part = `"ab":`
	pieces := []string{`"`, "a", "b", ":", `"a`, `b":`}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var text []byte
		for range random.IntN(8) {
			text = append(text, pieces[random.IntN(len(pieces))]...)
		}
		if rare := part[random.IntN(len(part))]; containsAt(text, part, rare) != bytes.Contains(text, []byte(part)) {
			t.Fatalf("wrong about %q when it searches for %q", text, rare)
		}
	}
}
