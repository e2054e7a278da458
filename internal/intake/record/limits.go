package record

import "errors"

// Limits bounds what one file or request may cost. A zero field takes its default.
type Limits struct {
	// Body is the most bytes that a request may hold once it is decompressed.
	Body int64
	// Record is the most bytes in one record, with its envelope.
	Record int
	// Depth is the deepest nesting of a shipper's record.
	Depth int
}

// DefaultLimits returns limits above what shippers are known to send.
func DefaultLimits() Limits { return Limits{Body: 64 << 20, Record: 4 << 20, Depth: 100} }

// WithDefaults returns the limits with each zero field set to its default.
func (l Limits) WithDefaults() Limits {
	defaults := DefaultLimits()
	if l.Body <= 0 {
		l.Body = defaults.Body
	}
	if l.Record <= 0 {
		l.Record = defaults.Record
	}
	if l.Depth <= 0 {
		l.Depth = defaults.Depth
	}
	return l
}

// ErrBodyTooLarge reports a request that decompresses to more than [Limits.Body].
var ErrBodyTooLarge = errors.New("the unpacked body is too large")

// DecodeError reports input that cannot be decoded at all, so that sending it again
// cannot help. A failure to read the input is never a DecodeError.
type DecodeError struct {
	// Cause says what is wrong, in words for the sender.
	Cause string
	// Err is the decoder's own error, if there was one.
	Err error
}

func (e *DecodeError) Error() string {
	if e.Err == nil {
		return e.Cause
	}
	return e.Cause + ": " + e.Err.Error()
}

// Unwrap returns the decoder's own error.
func (e *DecodeError) Unwrap() error { return e.Err }

// ErrTooDeep reports a record that is nested deeper than [Limits.Depth].
var ErrTooDeep = errors.New("nested too deeply")

// FaultOf returns the fault under which a record that failed with err is counted.
func FaultOf(err error) Fault {
	if errors.Is(err, ErrTooDeep) {
		return TooLarge
	}
	return Malformed
}
