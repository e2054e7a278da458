package intake

import (
	"io"
	"math"
	"net/http"
	"strings"
	"sync"

	"github.com/loopwatch/loopwatch/internal/intake/export"
	"github.com/loopwatch/loopwatch/internal/intake/manifest"
	"github.com/loopwatch/loopwatch/internal/intake/otlp"
	"github.com/loopwatch/loopwatch/internal/intake/pasted"
	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/shipper"
	"github.com/loopwatch/loopwatch/internal/intake/source"
	"github.com/loopwatch/loopwatch/internal/intake/stream"
	"github.com/loopwatch/loopwatch/internal/model"
)

// ReadRequest gives the records of an HTTP body to sink. The format is recognised from the
// content. A record that cannot be read is skipped and counted.
//
// The error is [ErrBodyTooLarge], [ErrOtherProtocol] or a [*DecodeError], or it wraps the body's
// own. The sink may have been given records before any of them.
func ReadRequest(body io.Reader, header http.Header, limits Limits, sink Sink) error {
	limits = limits.WithDefaults()
	d := newDecoder(limits, sink, source.FromTag(header.Get("X-Fluent-Tag")), false)
	defer d.release()
	contentType := strings.ToLower(header.Get("Content-Type"))
	d.strict = strings.Contains(contentType, "json") || strings.Contains(contentType, "msgpack")
	d.contentType = contentType
	return d.read(body, strings.Join(header.Values("Content-Encoding"), ","), limits.Body)
}

// ReadFile is [ReadRequest] for a file of any size, whose path names its source.
// The path "-" is the standard input.
func ReadFile(r io.Reader, path string, limits Limits, sink Sink) error {
	d := newDecoder(limits.WithDefaults(), sink, source.FromPath(path), true)
	defer d.release()
	return d.read(r, "", math.MaxInt64)
}

// decoder holds a reader for each format, all writing to out. It is pooled, so that
// their buffers and caches serve many requests.
type decoder struct {
	in        stream.Window
	out       record.Writer
	envelopes shipper.Reader
	objects   manifest.Reader
	lines     pasted.Reader
	otlp      otlp.Reader
	exports   export.Reader

	whole  bool // no later input continues this one
	strict bool // records are expected, so stray text is damage and not a log line

	contentType string
}

var exportMarks = shipper.NewKeySet(export.Marks())

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// maxPooledBuffer is the largest buffer that is worth pooling.
const maxPooledBuffer = 1 << 20

func newDecoder(limits Limits, sink Sink, origin *model.Source, whole bool) *decoder {
	d := decoders.Get().(*decoder)
	d.reset(limits, sink, origin, whole)
	return d
}

func (d *decoder) reset(limits Limits, sink Sink, origin *model.Source, whole bool) {
	d.in.Reset(nil)
	d.out.Reset(sink, limits, origin, whole)
	d.envelopes.Reset(&d.out)
	d.envelopes.WatchFor(exportMarks)
	d.exports.Reset(&d.out, whole)
	d.objects.Reset(&d.out)
	d.lines.Reset(&d.out, &d.envelopes, &d.objects)
	d.otlp.Reset(&d.out, &d.envelopes)
	d.whole, d.strict = whole, false
}

func (d *decoder) release() {
	if max(d.in.BufferSize(), d.out.BufferSize(), d.envelopes.BufferSize(), d.otlp.BufferSize()) > maxPooledBuffer {
		return
	}
	d.reset(Limits{}, nil, nil, false) // The pool must not keep the sink or the input alive.
	decoders.Put(d)
}

func (d *decoder) read(r io.Reader, encoding string, limit int64) error {
	plain, err := stream.Decompress(r, encoding, limit)
	if err != nil {
		return err
	}
	defer plain.Release()
	d.in.Reset(plain)
	if !d.whole {
		if err := checkProtocol(d.in.Peek(sampleSize), d.contentType); err != nil {
			return err
		}
	}

	cause := d.readFormat()
	if err := d.in.Err(); err != nil {
		return err
	}
	d.out.Flush()
	if d.out.OnlyMalformed() {
		return &DecodeError{Cause: cause}
	}
	return d.exports.Err()
}

// readFormat reads the input in the format that its start shows. It returns the cause to report if
// no record turns out to be readable.
func (d *decoder) readFormat() (cause string) {
	// A file may be a pipe that sends no more for a long time, so one line of text is enough.
	head := d.in.PeekLine(sampleSize)
	if !d.whole || mostlyUnprintable(head[:min(len(head), sampleSize)]) {
		head = d.in.Peek(sampleSize)
	}
	const binaryData = "binary data that is not text, JSON or msgpack"
	switch sniff(head) {
	case msgpack:
		d.envelopes.ReadMsgpack(&d.in)
		return "binary data with no readable msgpack record"
	case damagedMsgpack:
		d.envelopes.ReadMsgpack(&d.in)
		return binaryData
	case otherBinary:
		d.strict = true
		d.readText()
		return binaryData
	case encodedText:
		d.in.DecodeText(head[:min(len(head), sampleSize)])
	}
	d.readText()
	if d.objects.SawBrokenObject() {
		return "no readable Kubernetes object: the YAML or JSON is broken, or lacks a kind or a name"
	}
	return "no readable JSON record or log line"
}
