package jsonscan

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestUnquoteAgreesWithThePlainWay(t *testing.T) {
	pieces := []string{`\"`, `\"`, `\"`, "a", "bc", "defghijk", `\\`, `\t`, "#", "]", `\u00e9`, "é", `\":\"`, `\`, "\n", `"`}
	random := rand.New(rand.NewPCG(3, 3))
	for range 50_000 {
		data, common := []byte(`"`), len(pieces)-random.IntN(8)
		for range random.IntN(60) {
			data = append(data, pieces[random.IntN(common)]...)
		}
		data = append(data, `","next":"member"`[:random.IntN(17)]...)
		checkUnquote(t, data)
	}
}

func FuzzUnquote(f *testing.F) {
	f.Add([]byte(`"` + strings.Repeat(`{\"a\":\"b\\\"}\n`, 80) + `","next":"member"`))
	f.Fuzz(checkUnquote)
}

func checkUnquote(t *testing.T, data []byte) {
	t.Helper()
	want, wantEnd, wantResult := unquoteRest(nil, data, 0)
	got, end, result := ScanUnquoted(nil, data, 0)
	if result != wantResult || end != wantEnd || result == Complete && !bytes.Equal(got, want) {
		t.Fatalf("%q: got %q, %d, %d; want %q, %d, %d", data, got, end, result, want, wantEnd, wantResult)
	}
}
