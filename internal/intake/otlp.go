package intake

import (
	"io"
	"net/http"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// IsOTLPJSON reports whether an OTLP request says that it is JSON. All others are protobuf.
func IsOTLPJSON(header http.Header) bool {
	return strings.Contains(strings.ToLower(header.Get("Content-Type")), "json")
}

// ReadOTLP is [ReadRequest] for the body of an OTLP/HTTP logs export.
//
// The body is walked in place. The generated types would refuse a whole batch for one
// string that is not UTF-8, and take many times the body's size in memory.
func ReadOTLP(body io.Reader, header http.Header, limits Limits, sink Sink) error {
	limits = limits.withDefaults()
	unpacked, err := unpack(body, strings.Join(header.Values("Content-Encoding"), ","), limits.Body)
	if err != nil {
		return err
	}
	defer unpacked.release()
	request, err := io.ReadAll(unpacked)
	if err != nil {
		return err
	}

	d := newDecoder(limits, sink, tagSource(header.Get("X-Fluent-Tag")))
	defer d.release()
	if IsOTLPJSON(header) {
		if request, err = otlpFromJSON(request, limits.Depth, d.skip); err != nil {
			return &DecodeError{Cause: "not an OTLP logs export in JSON", Err: err}
		}
	}
	r := otlpReader{decoder: d, sender: d.origin}
	if err := eachField(request, requestResourceLogs, r.readResourceLogs); err != nil {
		return &DecodeError{Cause: "not an OTLP logs export in protobuf", Err: err}
	}
	d.flushPartials()
	d.flushKlog()
	return nil
}

// otlpReader reads one export. Damage inside a record costs only that record.
type otlpReader struct {
	*decoder
	sender         *model.Source // the source of records that tell none
	resource       otlpAttributes
	resourceSource *model.Source
}

func (r *otlpReader) readResourceLogs(message []byte) error {
	// Fields come in any order, so the resource is sought first.
	r.resource = otlpAttributes{}
	err := eachField(message, resourceLogsResource, func(resource []byte) error {
		return eachField(resource, resourceAttributes, r.resource.add)
	})
	if err != nil {
		return err
	}
	r.resourceSource = r.sourceOf(&r.resource)
	// The resource's block and path are not read again for each record.
	r.resource.block, r.resource.path, r.resource.tellsSource = nil, nil, false
	r.resource.hasFields = false
	return eachField(message, resourceLogsScopeLogs, func(scopeLogs []byte) error {
		return eachField(scopeLogs, scopeLogsRecords, func(record []byte) error {
			if len(record) > r.limits.Record {
				r.skip(TooLarge)
			} else if err := r.readRecord(record); err != nil {
				r.skip(faultOf(err))
			}
			return nil
		})
	})
}

// otlpRecord is a LogRecord. Its slices point into the request.
type otlpRecord struct {
	raw, body    []byte
	severity     uint64
	severityText []byte
}

func (r *otlpReader) readRecord(message []byte) error {
	record := otlpRecord{raw: message}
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
			record.body = fields.bytes
		case recordSeverity:
			record.severity = fields.number
		case recordSeverityText:
			record.severityText = fields.bytes
		case recordAttributes:
			if err := attributes.add(fields.bytes); err != nil {
				return err
			}
		}
	}
	if fields.err != nil {
		return fields.err
	}
	r.origin = r.resourceSource
	if attributes.tellsSource {
		if source := r.sourceOf(&attributes); source.Pod != "" || r.origin.Pod == "" {
			r.origin = source
		}
	}
	return r.readBody(&record, &attributes, attributes.when(stated, observed))
}

func (r *otlpReader) readBody(record *otlpRecord, attributes *otlpAttributes, at model.Time) error {
	value, err := readAnyValue(record.body)
	switch {
	case err != nil:
		return err
	case value.tag == valueMap:
		return r.readMapBody(record.body, at)
	case value.tag != valueString && value.tag != valueBytes && value.tag != 0:
		return errNoLine
	case attributes.hasFields && isBareMessage(value.bytes):
		line, err := r.rebuildLine(record, value.bytes)
		if err != nil {
			return err
		}
		r.emit(line, r.origin, at)
	case attributes.fromRuntime:
		r.emit(value.bytes, r.origin, at)
	default:
		r.unwrap(value.bytes, r.origin, at)
	}
	return nil
}

// readMapBody reads a line that was parsed on its way, or a shipper's whole record.
func (r *otlpReader) readMapBody(body []byte, at model.Time) (err error) {
	if r.event, err = appendAnyValue(r.event[:0], body, r.limits.Depth); err != nil {
		return err
	}
	if _, result := r.envelope.scan(r.event, r.limits.Depth, &r.envelopeMemory); result != jsonscan.Complete {
		return errNoLine
	}
	if r.envelope.shipped() {
		r.open(at)
	} else {
		r.emit(r.event, r.origin, at)
	}
	return nil
}
