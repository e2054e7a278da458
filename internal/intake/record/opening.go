package record

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/text/logline"
)

// OpensRecord reports whether text begins as only a log line, a shipper's envelope, an audit
// event or a stack frame does, which proves that what stands before it is a prefix.
func OpensRecord(text []byte) bool {
	return OpensEnvelope(text) || logline.OpensEntry(text) || opensAuditEvent(text) ||
		IsFrame(text) && (text[0] <= ' ' && bytes.Contains(text, []byte(".go:")) || bytes.Contains(text, []byte(".(*")))
}

func opensAuditEvent(text []byte) bool {
	return bytes.HasPrefix(text, []byte(`{"`)) && bytes.Contains(text[:min(len(text), 256)], []byte(`"auditID"`))
}

// OpensEnvelope reports whether text begins as Docker's or Fluent Bit's JSON does.
func OpensEnvelope(text []byte) bool {
	return bytes.HasPrefix(text, []byte(`{"log":`)) || bytes.HasPrefix(text, []byte(`{"date":`))
}
