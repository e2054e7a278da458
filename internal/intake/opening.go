package intake

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/text/logline"
)

// opensRecord reports whether text begins as only a log line, a shipper's envelope or a
// stack frame does, which proves that what stands before it is a prefix.
func opensRecord(text []byte) bool {
	return opensEnvelope(text) || logline.OpensEntry(text) ||
		isFrame(text) && (text[0] <= ' ' && bytes.Contains(text, []byte(".go:")) || bytes.Contains(text, []byte(".(*")))
}
