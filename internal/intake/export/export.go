// Package export reads what log stores and managed clusters give out: a query's answer, a download
// or a subscription's message, as JSON or CSV.
//
// vendors.go says where each store keeps its records, and where a record has its line, time and
// pod. The rest of the package is the same for all of them.
package export

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"strings"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/source"
	"github.com/loopwatch/loopwatch/internal/intake/stream"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// maxSources is how many sources are remembered, to save making one for every record.
const maxSources = 4096

// Reader reads the exports in one input.
type Reader struct {
	out     *record.Writer
	held    sorter
	fields  fields
	sources map[model.Source]*model.Source
	// line and built are buffers for a record's line, and for a record that was not a JSON object.
	line, built []byte
	// inStream is set inside one of Loki's streams, which cannot hold another.
	inStream bool
	// rows is set after a table's header.
	rows *rowReader
	// seen is set once the input has held a JSON export. loss and tooLarge are for Err.
	seen, tooLarge bool
	loss           string

	// payload reads what a record holds in base64, and payloadBytes counts all that it has read.
	payload      stream.Window
	inPayload    bool
	payloadBytes int64
	whole        bool
}

// Reset readies the reader for another input. A file is whole, and may unpack to any size.
func (r *Reader) Reset(out *record.Writer, whole bool) {
	*r = Reader{out: out, held: sorter{out: out}, whole: whole}
}

// Flush ends the input, and writes the lines that were held back to be put in order.
func (r *Reader) Flush() { r.held.flush(true) }

// Seen reports whether the input has held a JSON export.
func (r *Reader) Seen() bool { return r.seen }

// NoteCut notes that an export breaks off, so that an unknown number of its records are missing.
func (r *Reader) NoteCut() {
	r.loss = "the export is cut off or damaged, so some of its records are missing"
}

// Err tells of a loss that a count of skipped records would understate. A request fails only for
// its size, because nothing is stored of one that fails.
func (r *Reader) Err() error {
	switch {
	case r.whole && r.loss != "":
		return &record.DecodeError{Cause: r.loss}
	case r.tooLarge:
		return record.ErrBodyTooLarge
	}
	return nil
}

// Read reads the export that the window begins with, and reports whether there was one. It is
// given the result of scanning the window's first object, which ended at end.
func (r *Reader) Read(in *stream.Window, end int, result jsonscan.Result) bool {
	object := in.Data()[:min(end, len(in.Data()))]
	switch {
	case result == jsonscan.Complete && r.readRecord(object, nil):
		in.Advance(end)
	case r.opensDocument(object, "", result == jsonscan.Complete):
		r.readDocument(in, object, r.out.Origin)
	default:
		return false
	}
	r.seen = true
	r.out.Ignore()
	if len(bytes.TrimSpace(in.Data())) == 0 {
		r.held.flushIfLive()
	}
	return true
}

// readRecord reports whether object is a vendor's record, and takes its line if so. The origin is
// that of the document which holds the record, or nil.
func (r *Reader) readRecord(object []byte, origin *model.Source) bool {
	r.fields.index(object)
	v := vendorOf(&r.fields, origin != nil)
	if v == nil {
		// Splunk's last record may hold nothing else.
		return r.fields.get("lastrow") != nil && r.fields.get("result") == nil && len(r.fields.list) <= 3
	}
	r.take(v, origin)
	return true
}

// readRow takes the line of a table's row, which has been made into an object.
func (r *Reader) readRow(object []byte, origin *model.Source) {
	r.fields.index(object)
	if v := vendorOf(&r.fields, false); v != nil {
		r.take(v, origin)
	} else if table.holdsLine(&r.fields) {
		r.take(&table, origin)
	} else {
		r.out.Skip(record.Malformed)
	}
}

// take holds the line of the indexed record.
func (r *Reader) take(v *vendor, origin *model.Source) {
	f := &r.fields
	if v.encoded {
		r.readPayload(appendText(nil, f.get(v.line...)))
		return
	}
	if string(f.get("preview")) == "true" {
		return // Splunk sends these results again when the search has ended.
	}
	var parsed bool
	r.line, parsed = v.appendLine(r.line[:0], f)
	if origin == nil {
		origin = r.out.Origin
	}
	line := heldLine{at: f.timeAt(v.time), source: r.sourceOf(v, origin, parsed)}
	if tag := f.get("_source._p", "_source.logtag", "_p", "logtag"); tag != nil {
		line.piece, line.partial, line.stderr = true, string(tag) == `"P"`, string(f.get("_source.stream", "stream")) == `"stderr"`
	}
	r.hold(r.line, line, v.newestFirst)
}

func (r *Reader) hold(text []byte, line heldLine, newestFirst bool) {
	// An audit event is about the cluster, whichever API server wrote it.
	if bytes.HasPrefix(text, []byte("{")) && bytes.Contains(text, []byte(`"auditID":`)) && bytes.Contains(text, []byte(`"stage":`)) {
		line.source = r.out.Origin
	}
	r.held.add(text, line, newestFirst)
}

// sourceOf returns the pod or else the stream that the indexed record names, or else origin.
func (r *Reader) sourceOf(v *vendor, origin *model.Source, parsed bool) *model.Source {
	f := &r.fields
	var found model.Source
	for _, prefix := range v.labels {
		text := func(path string) string { return string(appendText(nil, f.under(prefix, path))) }
		for _, names := range podFields {
			if names.ambiguous && parsed && prefix != "_stream." || found.Namespace != "" {
				continue
			}
			if pod := text(names.pod); pod != "" && (found.Pod == "" || found.Pod == pod && text(names.namespace) != "") {
				found = model.Source{Pod: pod, Namespace: text(names.namespace), Container: text(names.container), Image: text(names.image)}
			}
		}
	}
	if found.Pod == "" {
		if found.Name = string(appendText(nil, f.get(v.stream...))); found.Name == "" || origin.Pod != "" {
			return origin
		}
	}
	return r.intern(found)
}

func (r *Reader) intern(named model.Source) *model.Source {
	known := r.sources[named]
	if known != nil {
		return known
	}
	switch {
	case named.Pod != "":
		known = source.New(named)
	case strings.Contains(named.Name, "/"):
		known = source.FromPath(named.Name)
	default:
		known = source.FromTag(named.Name)
	}
	if r.sources == nil || len(r.sources) == maxSources {
		r.sources = make(map[model.Source]*model.Source)
	}
	if len(named.Name)+len(named.Pod)+len(named.Namespace)+len(named.Container)+len(named.Image) <= 2*source.MaxField {
		r.sources[named] = known
	}
	return known
}

// readPayload reads the records or lines that Firehose or Pub/Sub carry in base64.
func (r *Reader) readPayload(encoded []byte) {
	if r.whole {
		r.payloadBytes = 0
	}
	// gcloud prints the URL alphabet.
	standard := strings.NewReplacer("-", "+", "_", "/").Replace(string(encoded))
	packed, err := base64.StdEncoding.DecodeString(standard)
	if err != nil || r.inPayload {
		r.out.Skip(record.Malformed)
		return
	}
	payload, err := unpack(packed, r.out.Limits.Body-r.payloadBytes)
	r.payloadBytes += int64(len(payload))
	if errors.Is(err, record.ErrBodyTooLarge) {
		r.payloadBytes, r.tooLarge = r.out.Limits.Body, true
		r.loss = "a base64 payload unpacks to more than the size limit, so its records are missing"
		r.out.Skip(record.TooLarge)
		return
	} else if err != nil {
		r.out.Skip(record.Malformed)
		return
	}

	r.inPayload = true
	defer func() { r.inPayload = false }()
	in := &r.payload
	in.Reset(bytes.NewReader(payload))
	for len(in.Peek(1)) > 0 {
		if in.Data()[0] == '{' {
			if end, result := r.scan(in); r.Read(in, end, result) {
				continue
			}
		}
		if line, ok := r.nextLine(in); ok {
			r.hold(line, heldLine{source: r.out.Origin}, false)
		}
	}
}

func unpack(packed []byte, limit int64) ([]byte, error) {
	plain, err := stream.Decompress(bytes.NewReader(packed), "", limit)
	if err != nil {
		return nil, err
	}
	defer plain.Release()
	return io.ReadAll(plain)
}

// nextLine takes a line from the window, without its end. It skips and counts one that is too large.
func (r *Reader) nextLine(in *stream.Window) (line []byte, ok bool) {
	for ok = true; ; ok = false {
		data := in.PeekLine(r.out.Limits.Record + 1)
		line, _, ended := bytes.Cut(data, []byte("\n"))
		in.Advance(min(len(line)+1, len(data)))
		if ended || len(line) <= r.out.Limits.Record {
			if ok = ok && len(line) <= r.out.Limits.Record; !ok {
				r.out.Skip(record.TooLarge)
			}
			return bytes.TrimSuffix(line, []byte("\r")), ok
		}
	}
}
