// Package record defines what intake produces, and the [Writer] through which the reader of every
// format produces it.
package record

import "github.com/loopwatch/loopwatch/internal/model"

// Record is one log entry as the program wrote it, with its source and time.
type Record struct {
	// Text has no trailing newline. It holds several lines for pretty-printed JSON, for klog's
	// multi-line values, or where a shipper joined a stack trace to its entry. If a shipper parsed
	// the line and kept only its fields, Text is those as a JSON object.
	Text   []byte
	Source *model.Source
	// Time is the container runtime's time, or else the shipper's, or else zero.
	Time model.Time
	// Number is the record's position in its file or request, from 1.
	Number int64
	// Rank is the record's place among identical ones, from 1, if the sender stated it. At zero
	// the sink must count for itself, with an intake.Ranker.
	Rank int
	// Frame marks one line of a stack trace, which belongs to the latest record from
	// the same source that is not a frame.
	Frame bool
	// Audit marks a Text of audit events, for an audit.Stream. Their bodies may hold Secrets,
	// so such a Text must not be shown, stored or sent as it is.
	Audit bool
}

// Fault is why a record was skipped.
type Fault uint8

// The faults.
const (
	Malformed Fault = iota
	TooLarge
)

// Sink takes the records of one file or request, in order.
type Sink interface {
	// Record takes one record, which with its Text is valid only during the call.
	Record(*Record)
	// Skip counts a record that could not be read.
	Skip(Fault)
}
