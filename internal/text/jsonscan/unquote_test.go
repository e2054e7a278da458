package jsonscan

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestUnquoteAgreesWithThePlainWay(t *testing.T) {
	pieces := []string{`\"`, `\"`, `\"`, "a", "bc", "defghijk", `\\`, `\t`, `\u00e9`, "é", `\":\"`, `\`, "\n", `"`}
	random := rand.New(rand.NewPCG(3, 3))
	for range 50_000 {
		data, common := []byte(`"`), len(pieces)-random.IntN(8)
		for range random.IntN(60) {
			data = append(data, pieces[random.IntN(common)]...)
		}
		data = append(data, `","next":"member"`[:random.IntN(17)]...)
		want, wantEnd, wantResult := unquoteRest(nil, data, 0)
		got, end, result := ScanUnquoted(nil, data, 0)
		if result != wantResult || end != wantEnd || result == Complete && !bytes.Equal(got, want) {
			t.Fatalf("%q: got %q, %d, %d; want %q, %d, %d", data, got, end, result, want, wantEnd, wantResult)
		}
	}
}
