package record

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/text/ascii"
)

const (
	escape       = 0x1b
	noBreakSpace = "\u00a0"
)

// Tidy drops a terminal's control sequences, and turns a web page's non-breaking spaces into plain
// ones. The result is valid until the next call.
//
// A line's stored identity is a hash of the result, so it must not change. ansi.Strip does not
// serve: it drops invalid UTF-8, and the text that follows a broken sequence.
func (w *Writer) Tidy(text []byte) []byte {
	if bytes.IndexByte(text, escape) < 0 && bytes.IndexByte(text, noBreakSpace[0]) < 0 {
		return text
	}
	// The text may be in this buffer already. That is safe, because it never gets longer.
	tidied := w.tidied[:0]
	for i := 0; i < len(text); {
		switch rest := text[i:]; {
		case rest[0] == escape:
			i += sequenceLength(rest)
		case bytes.HasPrefix(rest, []byte(noBreakSpace)):
			tidied = append(tidied, ' ')
			i += len(noBreakSpace)
		default:
			tidied = append(tidied, rest[0])
			i++
		}
	}
	w.tidied = tidied
	return tidied
}

// sequenceLength measures the ECMA-48 sequence that text begins with. For an unknown or broken one
// it counts only the escape byte, so that no text is lost.
func sequenceLength(text []byte) int {
	switch {
	case bytes.HasPrefix(text, []byte("\x1b(B")): // tput's reset
		return 3
	case bytes.HasPrefix(text, []byte("\x1b[")):
		end := 2
		for end < len(text) && text[end] >= '0' && text[end] <= '?' {
			end++
		}
		if end < len(text) && ascii.IsLetter(text[end]) {
			return end + 1
		}
	}
	return 1
}
