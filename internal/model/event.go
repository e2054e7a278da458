package model

import "time"

// Event is a Kubernetes Event as it stood when it was read, with all its repeats so far. It is
// stored as CBOR: a field may be added, but a released key must stay.
type Event struct {
	// ID is the same on each version of one Event.
	ID ID `json:"id" cbor:"id"`
	// Warning is its type. Success marks a Normal one that says that something succeeded.
	Warning bool   `json:"warning,omitempty" cbor:"warning,omitempty"`
	Success bool   `json:"success,omitempty" cbor:"success,omitempty"`
	Reason  string `json:"reason,omitempty" cbor:"reason,omitempty"`
	// Message is kept only of a Warning.
	Message  string `json:"message,omitempty" cbor:"message,omitempty"`
	Reporter string `json:"reporter,omitempty" cbor:"reporter,omitempty"`
	Count    int64  `json:"count" cbor:"count"`
	// Last is its latest repeat. A table gives no time, only that repeat's Age.
	Last Time          `json:"last,omitempty" cbor:"last,omitempty"`
	Age  time.Duration `json:"age,omitempty" cbor:"age,omitempty"`
	// Span is the time from its first repeat to its latest.
	Span time.Duration `json:"span,omitempty" cbor:"span,omitempty"`
	// Step marks a Normal one that says that something went well, which need not be the whole pass.
	Step bool `json:"step,omitempty" cbor:"step,omitempty"`
	// Uncounted marks a row of a table that leaves out how often it came.
	Uncounted bool `json:"uncounted,omitempty" cbor:"uncounted,omitempty"`
	// Series marks one from the events.k8s.io recorder, which reports repeats only every 30 minutes.
	Series bool `json:"series,omitempty" cbor:"series,omitempty"`
}

// LastAsOf is the time of the latest repeat, for an Event that was read at a time.
func (e *Event) LastAsOf(read Time) Time {
	if e.Last != 0 {
		return min(e.Last, read)
	}
	return read.Add(-e.Age)
}
