package intake

import (
	"bytes"
	"io"
	"math"
	"net/http"
	"strings"
	"sync"

	"github.com/loopwatch/loopwatch/internal/kube/audit"
	"github.com/loopwatch/loopwatch/internal/model"
)

// ReadRequest gives the records of an HTTP body to sink. The format is recognised by
// content; a record that cannot be read is skipped and counted.
//
// The error is [ErrBodyTooLarge], a [*DecodeError], or wraps the body's own. The sink
// may have been given records before any of them.
func ReadRequest(body io.Reader, header http.Header, limits Limits, sink Sink) error {
	limits = limits.withDefaults()
	d := newDecoder(limits, sink, tagSource(header.Get("X-Fluent-Tag")))
	defer d.release()
	contentType := strings.ToLower(header.Get("Content-Type"))
	d.strict = strings.Contains(contentType, "json") || strings.Contains(contentType, "msgpack")
	return d.read(body, strings.Join(header.Values("Content-Encoding"), ","), limits.Body)
}

// ReadFile is [ReadRequest] for a file of any size, whose path names its source.
// The path "-" is the standard input.
func ReadFile(r io.Reader, path string, limits Limits, sink Sink) error {
	d := newDecoder(limits.withDefaults(), sink, fileSource(path))
	defer d.release()
	d.whole = true
	return d.read(r, "", math.MaxInt64)
}

// decoder is the state of one file or request.
type decoder struct {
	scratch
	limits Limits
	sink   Sink
	origin *model.Source // the source of records that name none
	record Record
	pieces partials
	saved  savedState
	// klogEntry has a source while its lines are being gathered.
	klogEntry partialLine

	whole  bool // no later input continues this one
	strict bool // records are expected, so stray text is damage and not a log line

	number, readable, malformed int64
}

// scratch is the memory that a decoder keeps from one input to the next.
type scratch struct {
	in       window
	envelope envelope
	envelopeMemory
	merged []byte
	event  []byte
	tidied []byte
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// keptBuffer is the largest buffer that is worth pooling.
const keptBuffer = 1 << 20

func newDecoder(limits Limits, sink Sink, origin *model.Source) *decoder {
	d := decoders.Get().(*decoder)
	d.limits, d.sink, d.origin = limits, sink, origin
	return d
}

func (d *decoder) release() {
	if max(cap(d.in.buf), cap(d.envelope.log), cap(d.event), cap(d.tidied)) > keptBuffer {
		return
	}
	d.in.reset(nil)
	*d = decoder{scratch: d.scratch}
	decoders.Put(d)
}

func (d *decoder) read(r io.Reader, encoding string, limit int64) error {
	unpacked, err := unpack(r, encoding, limit)
	if err != nil {
		return err
	}
	defer unpacked.release()
	d.in.reset(unpacked)

	cause := d.readFormat()
	if err := d.in.failure(); err != nil {
		return err
	}
	d.flushPartials()
	d.flushKlog()
	if d.readable == 0 && d.malformed > 0 {
		return &DecodeError{Cause: cause}
	}
	return nil
}

// readFormat reads the input in the format that its start shows. It returns what to
// say should no record be readable.
func (d *decoder) readFormat() (cause string) {
	head := d.in.peekLine(sampleSize)
	if !d.whole || mostlyUnprintable(head[:min(len(head), sampleSize)]) {
		head = d.in.peek(sampleSize) // No live log is kept waiting by this.
	}
	const binaryData = "binary data that is not text, JSON or msgpack"
	switch sniff(head) {
	case msgpack:
		d.readMsgpack()
		return "binary data with no readable msgpack record"
	case damagedMsgpack:
		d.readMsgpack()
		return binaryData
	case otherBinary:
		d.strict = true
		d.readText()
		return binaryData
	case encodedText:
		d.in.decodeText(head[:min(len(head), sampleSize)])
	}
	d.readText()
	if d.saved.brokenObject {
		return "no readable Kubernetes object: the YAML or JSON is broken, or lacks a kind or a name"
	}
	return "no readable JSON record or log line"
}

// emit hands on a complete line, without its colours.
func (d *decoder) emit(text []byte, source *model.Source, at model.Time) {
	d.deliver(d.tidy(text), source, at)
}

// deliver hands on a line as it is. Blank ones are dropped, as they would part a panic
// from its frames.
func (d *decoder) deliver(text []byte, source *model.Source, at model.Time) {
	d.readable++
	for len(text) > 0 && (text[len(text)-1] == '\n' || text[len(text)-1] == '\r') {
		text = text[:len(text)-1]
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return
	}
	d.flushPretty()
	if !d.gatherKlog(text, source, at) {
		d.handOn(text, source, at)
	}
}

func (d *decoder) handOn(text []byte, source *model.Source, at model.Time) {
	d.record = Record{Text: text, Source: source, Time: at, Number: d.number + 1, Frame: isFrame(text)}
	d.send()
}

// send gives d.record to the sink. It is the one place that looks for audit events.
func (d *decoder) send() {
	events, err := audit.Find(d.record.Text)
	if err != nil {
		d.skip(Malformed)
		return
	}
	if events != nil {
		d.record.Text, d.record.Audit = events, true
	}
	d.number++
	d.sink.Record(&d.record)
}

func (d *decoder) skip(fault Fault) {
	d.number++
	if fault == Malformed {
		d.malformed++
	} else {
		d.readable++ // The format was understood, so the sender must not be told otherwise.
	}
	d.sink.Skip(fault)
}
