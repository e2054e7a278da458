// Package otlp reads OTLP/HTTP logs exports, in protobuf or JSON.
//
// It walks the body in place. The generated types would refuse a whole batch for one string that
// is not UTF-8, and take many times the body's size in memory.
package otlp

import (
	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/shipper"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// Reader reads an export. Damage inside a record costs only that record.
type Reader struct {
	out       *record.Writer
	envelopes *shipper.Reader
	buffer    []byte // a buffer for values that are rewritten as JSON

	sender         *model.Source // the source of records that name none
	resource       attributeSet
	resourceSource *model.Source
}

// Reset readies the reader for another export, and keeps its buffer.
func (r *Reader) Reset(out *record.Writer, envelopes *shipper.Reader) {
	*r = Reader{out: out, envelopes: envelopes, buffer: r.buffer}
}

// BufferSize is the size of the buffer that Reset keeps.
func (r *Reader) BufferSize() int { return cap(r.buffer) }

// Read writes the records of an export in JSON or protobuf. Any error is a [*record.DecodeError].
func (r *Reader) Read(request []byte, isJSON bool) (err error) {
	if isJSON {
		if request, err = jsonToProtobuf(request, r.out.Limits.Depth, r.out.Skip); err != nil {
			return &record.DecodeError{Cause: "not an OTLP logs export in JSON", Err: err}
		}
	}
	r.sender = r.out.Origin
	if err := eachField(request, requestResourceLogs, r.readResourceLogs); err != nil {
		return &record.DecodeError{Cause: "not an OTLP logs export in protobuf", Err: err}
	}
	return nil
}

func (r *Reader) readResourceLogs(message []byte) error {
	// Fields may come in any order, so the resource is read in a pass of its own.
	r.resource = attributeSet{}
	err := eachField(message, resourceLogsResource, func(resource []byte) error {
		return eachField(resource, resourceAttributes, r.resource.add)
	})
	if err != nil {
		return err
	}
	r.resourceSource = r.sourceOf(&r.resource)
	// Each record starts from a copy of these, and need not look the source up again.
	r.resource.kubernetes, r.resource.path, r.resource.namesSource = nil, nil, false
	r.resource.hasFields = false
	return eachField(message, resourceLogsScopeLogs, func(scopeLogs []byte) error {
		return eachField(scopeLogs, scopeLogsRecords, func(rec []byte) error {
			if len(rec) > r.out.Limits.Record {
				r.out.Skip(record.TooLarge)
			} else if err := r.readRecord(rec); err != nil {
				r.out.Skip(record.FaultOf(err))
			}
			return nil
		})
	})
}

// logRecord is an OTLP LogRecord. Its slices point into the request.
type logRecord struct {
	raw, body    []byte
	severity     uint64
	severityText []byte
}

func (r *Reader) readRecord(message []byte) error {
	rec := logRecord{raw: message}
	var stated, observed uint64
	attributes := r.resource
	fields := wireFields{rest: message}
	for fields.next() {
		switch fields.tag {
		case recordTime:
			stated = fields.number
		case recordObservedTime:
			observed = fields.number
		case recordBody:
			rec.body = fields.bytes
		case recordSeverity:
			rec.severity = fields.number
		case recordSeverityText:
			rec.severityText = fields.bytes
		case recordAttributes:
			if err := attributes.add(fields.bytes); err != nil {
				return err
			}
		}
	}
	if fields.err != nil {
		return fields.err
	}
	r.out.Origin = r.resourceSource
	if attributes.namesSource {
		if source := r.sourceOf(&attributes); source.Pod != "" || r.out.Origin.Pod == "" {
			r.out.Origin = source
		}
	}
	return r.readBody(&rec, &attributes, attributes.lineTime(stated, observed))
}

func (r *Reader) readBody(rec *logRecord, attributes *attributeSet, at model.Time) error {
	value, err := readAnyValue(rec.body)
	switch {
	case err != nil:
		return err
	case value.tag == valueMap:
		return r.readMapBody(rec.body, at)
	case value.tag != valueString && value.tag != valueBytes && value.tag != 0:
		return errNoLine
	case attributes.hasFields && shipper.IsBareMessage(value.bytes):
		line, err := r.rebuildLine(rec, value.bytes)
		if err != nil {
			return err
		}
		r.out.Write(line, r.out.Origin, at)
	case attributes.fromRuntime:
		r.out.Write(value.bytes, r.out.Origin, at)
	default:
		r.out.WriteRaw(value.bytes, r.out.Origin, at)
	}
	return nil
}

// readMapBody reads a body that is a map: a parsed line, or a shipper's whole envelope.
func (r *Reader) readMapBody(body []byte, at model.Time) (err error) {
	if r.buffer, err = appendAnyValue(r.buffer[:0], body, r.out.Limits.Depth); err != nil {
		return err
	}
	if _, result := r.envelopes.Scan(r.buffer); result != jsonscan.Complete {
		return errNoLine
	}
	if r.envelopes.IsEnvelope() {
		r.envelopes.OpenAt(at)
	} else {
		r.out.Write(r.buffer, r.out.Origin, at)
	}
	return nil
}
