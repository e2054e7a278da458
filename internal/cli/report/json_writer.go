package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"unicode"

	"github.com/loopwatch/loopwatch/internal/text/format"
)

// flushSize is how much a jsonWriter gathers before it writes.
const flushSize = 64 << 10

// jsonWriter writes one JSON document part by part, so that a long report is never in memory as text.
// The result is that of [json.MarshalIndent] and [format.EscapeHidden]. It indents by itself because
// [json.Indent] checks each byte again, which takes longer than encoding.
type jsonWriter struct {
	to           io.Writer
	encoded      bytes.Buffer
	encoder      *json.Encoder
	out          []byte
	depth        int
	afterOpening bool
	err          error
}

func newJSONWriter(to io.Writer) *jsonWriter {
	w := &jsonWriter{to: to}
	w.encoder = json.NewEncoder(&w.encoded)
	return w
}

// encode returns a value's compact JSON, which is valid until the next call.
func (w *jsonWriter) encode(value any) []byte {
	w.encoded.Reset()
	if err := w.encoder.Encode(value); err != nil {
		w.err = cmp.Or(w.err, fmt.Errorf("encode the report: %w", err))
	}
	return bytes.TrimSuffix(w.encoded.Bytes(), []byte("\n"))
}

// add takes the next part of the document, which must be compact and cut no string.
func (w *jsonWriter) add(part []byte) {
	for at := 0; at < len(part); at++ {
		c := part[at]
		closes := c == '}' || c == ']'
		if closes {
			w.depth--
		}
		if closes != w.afterOpening { // An empty list or object stays on one line.
			w.newLine()
		}
		w.out, w.afterOpening = append(w.out, c), false
		switch c {
		case '{', '[':
			w.depth++
			w.afterOpening = true
		case ',':
			w.newLine()
		case ':':
			w.out = append(w.out, ' ')
		case '"':
			at += w.addRestOfString(part[at+1:])
		}
	}
	if len(w.out) >= flushSize {
		w.flush()
	}
}

// addRestOfString adds text up to and with its first quote that is not escaped, and returns that length.
func (w *jsonWriter) addRestOfString(text []byte) int {
	end, highest := 0, byte(0)
	for ; text[end] != '"'; end++ {
		if highest = max(highest, text[end]); text[end] == '\\' {
			end++
		}
	}
	rest := text[:end+1]
	if highest >= unicode.MaxASCII { // The encoder has escaped all that is hidden below this.
		rest = format.EscapeHidden(rest)
	}
	w.out = append(w.out, rest...)
	return end + 1
}

func (w *jsonWriter) newLine() {
	w.out = append(w.out, '\n')
	for range w.depth {
		w.out = append(w.out, "  "...)
	}
}

func (w *jsonWriter) flush() {
	if w.err == nil {
		_, w.err = w.to.Write(w.out)
	}
	w.out = w.out[:0]
}

// close ends the document, and returns the first error.
func (w *jsonWriter) close() error {
	w.newLine()
	w.flush()
	return w.err
}
