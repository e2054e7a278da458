// Package intake turns bytes into records. It undoes compression, a shipper's envelope and the
// container runtime's framing, and leaves the line itself to package parse.
//
// This package tells an input's format and passes each part to the subpackage that reads it:
// shipper, otlp, export, pasted or manifest. They all write to a [record.Writer].
package intake

import (
	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/shipper"
	"github.com/loopwatch/loopwatch/internal/kube/audit"
)

// The types that callers need are those of package record.
type (
	// Record is one log entry as the program wrote it, with its source and time.
	Record = record.Record
	// Sink takes the records of one file or request, in order.
	Sink = record.Sink
	// Fault is why a record was skipped.
	Fault = record.Fault
	// Limits bounds what one file or request may cost.
	Limits = record.Limits
	// DecodeError reports input that cannot be decoded, so that sending it again cannot help.
	DecodeError = record.DecodeError
)

// The faults.
const (
	Malformed = record.Malformed
	TooLarge  = record.TooLarge
)

// ErrBodyTooLarge reports a request that decompresses to more than its limit.
var ErrBodyTooLarge = record.ErrBodyTooLarge

// DefaultLimits returns limits above what shippers are known to send.
func DefaultLimits() Limits { return record.DefaultLimits() }

// AppendForwarded appends a record to dst as one line of JSON, from which [ReadRequest]
// restores it. Audit events are stripped of their bodies.
func AppendForwarded(dst []byte, r *Record, events *audit.Stream) []byte {
	return shipper.AppendForwarded(dst, r, events)
}
