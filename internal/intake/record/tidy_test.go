package record

import (
	"bytes"
	"testing"

	"github.com/loopwatch/loopwatch/internal/text/ascii"
)

// FuzzTidy checks that no escape is left, and that plain text is not changed.
func FuzzTidy(f *testing.F) {
	f.Add([]byte("\x1b[1;31ma\x1b(B\u00a0µ\x1b["))
	f.Fuzz(func(t *testing.T, text []byte) {
		got := new(Writer).Tidy(text)
		if bytes.IndexByte(got, escape) >= 0 || len(got) > len(text) || !ascii.ContainsAnyOf(text, "\x1b", noBreakSpace) && !bytes.Equal(got, text) {
			t.Errorf("%q became %q", text, got)
		}
	})
}
