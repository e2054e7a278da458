package parse_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

// sameWithPatterns holds a parser that learns against one that explains, and so decodes every line.
func sameWithPatterns(t *testing.T, lines []string) {
	t.Helper()
	now := func() time.Time { return time.Date(2025, 7, 1, 0, 0, 0, 0, time.UTC) }
	learning, decoding := parse.New(parse.Options{Now: now}), parse.New(parse.Options{Now: now, Explain: func(parse.Explanation) {}})
	for i, line := range lines {
		for _, p := range []*parse.Parser{learning, decoding} {
			p.Record(&intake.Record{Text: []byte(line), Source: testSource, Number: int64(i + 1)})
		}
	}
	if diff := cmp.Diff(decoding.Batch(), learning.Batch(), cmp.AllowUnexported(model.LineSignature{}, model.Source{})); diff != "" {
		t.Fatalf("%q\n(-decoded +matched):\n%s", lines[0], diff)
	}
}

var words = regexp.MustCompile(`[0-9]+|[a-z][a-z0-9.-]*`)

// variants returns a line many times over, with one of its words or numbers replaced throughout.
func variants(line string, random *rand.Rand) []string {
	lines, found := []string{line, line}, words.FindAllString(line, -1)
	for i := 0; i < 40 && len(found) > 0; i++ {
		old := found[random.IntN(len(found))]
		others := []string{found[random.IntN(len(found))], "blue", "kite", "v1", "42", "0", "59", "a.b", "failed", "true", "null", "5s", "x-" + old, "5f-9"}
		other := others[random.IntN(len(others))]
		lines = append(lines, words.ReplaceAllStringFunc(line, func(word string) string {
			if word == old {
				return other
			}
			return word
		}))
	}
	return lines
}

func TestPatternsChangeNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for _, sample := range sampleLines {
		sameWithPatterns(t, variants(sample.text, random))
	}
	for _, shape := range shapes {
		sameWithPatterns(t, variants(shape.line, random))
	}
	// The first line's name is also its controller's.
	line := jsonLine("info", "Reconciling", `"controller":"kite","namespace":"beach","name":"kite","reconcileID":"5f-1"`)
	sameWithPatterns(t, []string{line, strings.ReplaceAll(line, "kite", "sail")})
}

func FuzzPatterns(f *testing.F) {
	for _, sample := range sampleLines {
		f.Add(sample.text, uint64(1))
	}
	for _, shape := range shapes {
		f.Add(shape.line, uint64(2))
	}
	f.Fuzz(func(t *testing.T, line string, seed uint64) {
		sameWithPatterns(t, variants(line, rand.New(rand.NewPCG(seed, 0))))
	})
}
