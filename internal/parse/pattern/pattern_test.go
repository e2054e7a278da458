package pattern_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/parse/pattern"
)

// slots are the signs that stand for slots in these tests' patterns.
var slots = map[rune]pattern.Slot{'#': pattern.Number, 'T': pattern.Stamp, 'N': pattern.Name, 'S': pattern.Namespace, 'I': pattern.ID}

// newTree returns a tree in which each pattern is its own value, and a time is a run of "@".
func newTree(patterns ...string) *pattern.Tree[string] {
	tree := &pattern.Tree[string]{StampWidth: func(text []byte) int { return len(text) - len(bytes.TrimLeft(text, "@")) }}
	for _, text := range patterns {
		var spans []pattern.Span
		for at, c := range text {
			if slot, found := slots[c]; found {
				spans = append(spans, pattern.Span{Slot: slot, From: at, To: at + 1})
			}
		}
		slices.Reverse(spans) // Cut takes them in any order.
		tree.Add(pattern.Cut([]byte(text), spans), &text)
	}
	return tree
}

func TestMatch(t *testing.T) {
	tree := newTree("fly", "flying", "fly #", "fly 7", "T S/N I", "N is N", "red is S!", "# of #")
	var captures pattern.Captures // Shared, to show that no capture outlives its match.
	for _, test := range []struct{ line, want string }{
		{"fly", "fly|"},
		{"flying", "flying|"},
		{"fl", ""},
		{"flying high", ""},
		{"", ""},
		{"@@ beach/red.1 5f-1", "T S/N I|@@ red.1 beach 5f-1"},
		{"fly 7", "fly 7|"},
		{"fly 70", "fly #|"},
		{"fly ", ""},
		{"fly " + strings.Repeat("1", pattern.MaxDigits), "fly #|"},
		{"fly " + strings.Repeat("1", pattern.MaxDigits+1), ""},
		{"1 of 22", "# of #|"},
		{"red is red", "N is N|red"},
		{"red is blue", ""},
		{"red is redder", ""},
		{"red is blue!", "red is S!|blue"},
		{"@@ beach/Red 5f-1", ""},
		{" beach/red 5f-1", ""},
	} {
		var got string
		if value := tree.Match([]byte(test.line), &captures); value != nil {
			got = fmt.Sprintf("%s|%s", *value, bytes.Join(bytes.Fields(bytes.Join(captures[:], []byte(" "))), []byte(" ")))
		}
		if got != test.want {
			t.Errorf("%q: got %q, want %q", test.line, got, test.want)
		}
	}
}

func TestLenAndClear(t *testing.T) {
	tree := newTree("a #", "a", "a #")
	if tree.Len() != 2 {
		t.Errorf("got %d patterns, want 2", tree.Len())
	}
	if tree.Clear(); tree.Len() != 0 || tree.Match([]byte("a"), new(pattern.Captures)) != nil {
		t.Error("a pattern outlived Clear")
	}
}

// The tree must find a pattern whenever one matches, however the patterns share its nodes.
func TestTreeAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	join := func(words ...string) (text string) {
		for range 1 + random.IntN(3) {
			text += words[random.IntN(len(words))] + " "
		}
		return text
	}
	matches := func(text, line string) bool {
		return regexp.MustCompile("^" + strings.NewReplacer("#", "[0-9]+", "T", "@+").Replace(text) + "$").MatchString(line)
	}
	for range 200 {
		var patterns []string
		for range 8 {
			patterns = append(patterns, strings.Replace(join("a", "ab", "1", "12", "#", "a#", "@"), "@", "T", 1))
		}
		tree := newTree(patterns...)
		for range 10 {
			line := join("a", "ab", "1", "12", "a1", "@", "@@")
			got := tree.Match([]byte(line), new(pattern.Captures))
			want := slices.ContainsFunc(patterns, func(text string) bool { return matches(text, line) })
			if (got != nil) != want || got != nil && !matches(*got, line) {
				t.Fatalf("%q in %q: matched %t, want %t", line, patterns, got != nil, want)
			}
		}
	}
}
