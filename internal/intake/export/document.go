package export

import (
	"bytes"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/stream"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// keyLookahead is enough of the input for a key and the start of its value.
const keyLookahead = 1024

// document describes the members by which a document names the source of all its records.
var document = vendor{labels: []string{"stream."}, stream: []string{"logStream", "stream.filename"}}

// leadsToList reports whether one of the lists is inside the object at path.
func leadsToList(path string) bool {
	return slices.ContainsFunc(lists, func(list string) bool { return strings.HasPrefix(list, path+".") })
}

// opensDocument reports whether an object, which may be cut off, holds a list of records. A log
// line may have a list under the same key, so the first record decides. The prefix is the object's path.
func (r *Reader) opensDocument(object []byte, prefix string, complete bool) (opens bool) {
	for pos := jsonscan.SkipSpace(object, 1); ; {
		key, start, result := jsonscan.ScanKey(object, pos)
		if result != jsonscan.Complete || start >= len(object) {
			return opens
		}
		switch path, value := prefix+string(key), object[start:]; {
		case slices.Contains(ownLine, path), path == "message", path == "apiVersion":
			return false
		case value[0] == '{' && leadsToList(path):
			opens = opens || r.opensDocument(value, path+".", complete)
		case value[0] == '[' && slices.Contains(lists, path):
			opens = opens || r.opensList(value[jsonscan.SkipSpace(value, 1):], path, complete)
		}
		end := jsonscan.ValueEnd(object, start)
		if end < 0 {
			return opens
		}
		if pos, result = jsonscan.ScanComma(object, end, '}'); result != jsonscan.Complete {
			return opens
		}
	}
}

// opensList reports whether the elements of the list at path are records, or there are none.
func (r *Reader) opensList(elements []byte, path string, complete bool) bool {
	end := jsonscan.ValueEnd(elements, 0)
	switch {
	case len(elements) == 0:
		return false
	case elements[0] == ']':
		return complete
	case path == "data.result":
		return elements[0] == '{' && r.opensDocument(elements, "", complete)
	case end < 0:
		return false
	case path == "values":
		at, line := lokiEntry(elements[:end])
		return at != 0 && line != nil
	case elements[0] == '[':
		r.fields.index(r.insightsRow(elements[:end]))
		return vendorOf(&r.fields, false) != nil || table.holdsLine(&r.fields)
	}
	r.fields.index(elements[:end])
	return vendorOf(&r.fields, true) != nil
}

// readDocument reads the document that the window begins with, one record at a time. The head is as
// much of it as has been scanned. It reports whether the document was read to its end.
func (r *Reader) readDocument(in *stream.Window, head []byte, origin *model.Source) bool {
	r.fields.index(head)
	if string(r.fields.get("messageType")) == `"CONTROL_MESSAGE"` {
		in.Advance(len(head)) // CloudWatch is checking that the destination is there.
		return true
	}
	return r.readMembers(in, "", r.sourceOf(&document, origin, false))
}

func (r *Reader) readMembers(in *stream.Window, prefix string, origin *model.Source) bool {
	in.Advance(1)
	for in.SkipSeparators() != '}' {
		data := in.Peek(keyLookahead)
		key, start, result := jsonscan.ScanKey(data, 0)
		if result != jsonscan.Complete || start >= len(data) {
			return r.abandon(in)
		}
		path, first := prefix+string(key), data[start]
		in.Advance(start)
		switch {
		case first == '{' && leadsToList(path):
			if !r.readMembers(in, path+".", origin) {
				return false
			}
		case first == '[' && slices.Contains(lists, path):
			if !r.readList(in, path, origin) {
				return false
			}
		default:
			in.DropValue()
		}
	}
	in.Advance(1)
	return true
}

func (r *Reader) readList(in *stream.Window, path string, origin *model.Source) bool {
	in.Advance(1)
	for in.SkipSeparators() != ']' {
		end, result := r.scan(in)
		element := in.Data()[:end]
		switch {
		case path == "data.result" && bytes.HasPrefix(element, []byte("{")) && bytes.Contains(element, []byte(`"values"`)) && !r.inStream:
			r.inStream = true
			ended := r.readDocument(in, element, origin)
			if r.inStream = false; !ended {
				return false
			}
		case result == jsonscan.OverLimit:
			r.out.Skip(record.TooLarge)
			in.DropValue()
		case result != jsonscan.Complete || end == 0:
			in.Advance(end)
			return r.abandon(in)
		default:
			r.readElement(element, path, origin)
			in.Advance(end)
		}
	}
	in.Advance(1)
	return true
}

func (r *Reader) readElement(element []byte, path string, origin *model.Source) {
	switch {
	case path == "values":
		if at, line := lokiEntry(element); line != nil {
			r.line = appendText(r.line[:0], line)
			r.hold(r.line, heldLine{at: at, source: origin}, true)
			return
		}
	case element[0] == '[':
		r.readRow(r.insightsRow(element), origin)
		return
	case r.readRecord(element, origin):
		return
	}
	r.out.Skip(record.Malformed)
}

// abandon counts the damage in a document, and drops the rest of its line and the indented lines
// that follow. Read as text, they would give wrong counts.
func (r *Reader) abandon(in *stream.Window) (ended bool) {
	r.NoteCut()
	r.out.Skip(record.Malformed)
	for data := in.Peek(2); len(data) > 0; data = in.Peek(2) {
		end := bytes.IndexByte(data, '\n')
		switch {
		case end < 0:
			in.Advance(len(data))
		case end > 0:
			in.Advance(end)
		default:
			if in.Advance(1); len(data) > 1 && bytes.IndexByte([]byte(" \t\r\n}]"), data[1]) < 0 {
				return false
			}
		}
	}
	return false
}

// lokiEntry reads ["nanoseconds", "line"], which may go on with metadata.
func lokiEntry(element []byte) (at model.Time, line []byte) {
	first := true
	for value := range jsonscan.Array(element) {
		if !first {
			if isString(value) {
				return at, value
			}
			break
		}
		if !isString(value) {
			break // A metric's sample has a number here.
		}
		at, first = parseTime(value), false
	}
	return 0, nil
}

// insightsRow turns [{"field": name, "value": text}, …] into an object.
func (r *Reader) insightsRow(cells []byte) []byte {
	r.built = append(r.built[:0], '{')
	for cell := range jsonscan.Array(cells) {
		r.fields.index(cell)
		if name, value := r.fields.get("field"), r.fields.get("value"); isString(name) && value != nil {
			r.built = appendMember(r.built, jsonscan.Bare(name), value)
		}
	}
	r.built = closeObject(r.built)
	return r.built
}

// scan scans the value at the start of the window, reading more as it needs to.
func (r *Reader) scan(in *stream.Window) (end int, result jsonscan.Result) {
	limits := r.out.Limits
	for {
		data := in.Data()
		end, result = jsonscan.ScanValue(data[:min(len(data), limits.Record)], 0, limits.Depth)
		end = min(end, len(data))
		if result == jsonscan.Short && len(data) > limits.Record {
			return end, jsonscan.OverLimit
		}
		if result != jsonscan.Short || !in.Grow(limits.Record) {
			return end, result
		}
	}
}
