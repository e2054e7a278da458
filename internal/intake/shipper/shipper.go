// Package shipper reads the JSON or msgpack envelopes in which Fluent Bit, Vector, Docker and
// loopwatch's own command line wrap a log line.
package shipper

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/source"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// Reader takes the log lines out of shippers' records.
type Reader struct {
	out      *record.Writer
	envelope envelope
	caches
	// merged and event are buffers for a rebuilt line and for a msgpack event as JSON.
	merged, event []byte
	// dockerEndsLines is set once a Docker record has shown its newline.
	dockerEndsLines bool
}

// Reset readies the reader for another input, and keeps its buffers and caches.
func (r *Reader) Reset(out *record.Writer) { r.out, r.dockerEndsLines = out, false }

// BufferSize is the size of the largest buffer that Reset keeps.
func (r *Reader) BufferSize() int { return max(cap(r.envelope.log), cap(r.event)) }

// Sources returns the reader's cache of sources.
func (r *Reader) Sources() *source.Cache { return &r.sources }

// Scan reads the JSON object that data begins with, and returns where it stopped. The
// data must stay unchanged until the object has been opened.
func (r *Reader) Scan(data []byte) (int, jsonscan.Result) {
	return r.envelope.scan(data, r.out.Limits.Depth, &r.caches)
}

// IsEnvelope reports whether the scanned object is a shipper's record, and not a JSON
// line that a program logged.
func (r *Reader) IsEnvelope() bool { return r.envelope.fromShipper() }

// OpenAt writes the line in the scanned envelope. The eventTime is the time that msgpack or OTLP
// gave beside the envelope, or zero.
func (r *Reader) OpenAt(eventTime model.Time) {
	e := &r.envelope
	if e.forwarded != nil {
		r.openForwarded()
		return
	}
	if eventTime == 0 && e.fromVector() {
		r.openVector()
		return
	}
	if e.criTag != nil && !e.hasLog && bytes.HasPrefix(e.message, []byte(`"`)) {
		// The CRI parser in Fluent Bit's stock parsers.conf calls the line "message".
		e.log, e.hasLog = jsonscan.AppendUnescaped(e.log, jsonscan.Bare(e.message)), true
	}
	at, fromTime := e.lineTime(eventTime)
	source := r.envelopeSource()
	switch {
	case !e.holdsLine():
		r.openMerged(source, at, fromTime)
	case e.criTag != nil:
		r.out.WritePiece(record.Piece{Text: e.log, Time: at, Stderr: string(e.stream) == `"stderr"`, Partial: string(e.criTag) == `"P"`}, source)
	case e.fromRuntime():
		r.out.Write(e.log, source, at)
	default:
		r.out.WriteRaw(e.log, source, at)
	}
}

func (r *Reader) envelopeSource() *model.Source {
	e := &r.envelope
	if e.pod != nil {
		return e.pod
	}
	if e.path != nil && r.out.Origin.Pod == "" {
		// The path may be a field that the program logged. Unless it names a pod, it counts only
		// where the line's fields were not merged into the envelope.
		if file := r.sources.Lookup(source.PathValue, e.path); file.Pod != "" || e.hasLog && (e.sourceType != nil || !e.hasLineKeys()) {
			return file
		}
	}
	return r.out.Origin
}
