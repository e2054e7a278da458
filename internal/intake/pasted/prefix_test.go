package pasted

import (
	"bytes"
	"testing"

	"github.com/loopwatch/loopwatch/internal/intake/source"
)

// FuzzPrefixes checks that stripping invents no text, and leaves an unproven line whole.
func FuzzPrefixes(f *testing.F) {
	const stamp = "2025-05-06T07:08:09.123456789Z"
	for _, prefix := range []string{
		"[pod/k-0/m] " + stamp + " ", "yard k-0 m ", "k-1 | ", "May  6 07:08:09 n k[1]: ", "> a.log:1:", "a.log-1-", "│ ", "[5/6/25, 7:08:09 AM]", stamp + " stderr P ",
	} {
		f.Add([]byte(prefix + "I0506 07:08:09.123456       1 oven.go:12] Heating"))
		f.Add([]byte(prefix + "1.7e+09 INFO"))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var p prefixes
		line, isLogLine := p.strip(text)
		if !isLogLine && !bytes.Equal(line.Text, text) || !bytes.Contains(text, line.Text) && !bytes.Contains(text, []byte("#011")) {
			t.Errorf("%q became %q", text, line.Text)
		}
		p.source(&line.location, source.FromPath(string(text)))
	})
}
