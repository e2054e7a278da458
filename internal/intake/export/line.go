package export

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/intake/shipper"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// vendorOf returns the row that fits the indexed record, or nil. A record that stands alone needs a
// vendor's mark, and one in a document does not.
func vendorOf(f *fields, inDocument bool) *vendor {
	for i := range vendors {
		v := &vendors[i]
		switch {
		case v.marks == nil && !inDocument, v.marks != nil && f.get(v.marks...) == nil, f.get(v.unless...) != nil:
		case v.line == nil:
			if f.timeAt(v.time) != 0 {
				return v
			}
		case v.encoded && isString(f.get(v.line...)):
			return v
		case !v.encoded && v.holdsLine(f) && (!v.needsTime || f.timeAt(v.time) != 0):
			return v
		}
	}
	return nil
}

func (v *vendor) holdsLine(f *fields) bool { return v.lineValue(f) != nil || v.hasParsedFields(f) }

// lineValue returns the line as a JSON string or else as an object, or nil.
func (v *vendor) lineValue(f *fields) (object []byte) {
	for _, path := range v.line {
		value := f.get(path)
		if isString(value) {
			return value
		}
		// Beats keep the file's path in an object called "log".
		if object == nil && bytes.HasPrefix(value, []byte("{")) && path != "log" && path != "_source.log" {
			object = value
		}
	}
	return object
}

// hasParsedFields reports whether the record has keys that a logger writes.
func (v *vendor) hasParsedFields(f *fields) bool {
	if !v.parsed {
		return false
	}
	prefix := v.fields
	if prefix != "" {
		prefix += "."
	}
	return slices.ContainsFunc([]string{"msg", "level", "log.level", "logger", "controller", "ts", "error", "err"},
		func(key string) bool { return f.under(prefix, key) != nil })
}

// appendLine appends the record's line as the program wrote it, or as nearly as the record allows.
// It also reports whether the line was put together from the record's members.
func (v *vendor) appendLine(dst []byte, f *fields) (_ []byte, parsed bool) {
	if v.line == nil {
		return appendCompact(dst, f.record), false
	}
	if v.rebuild != nil {
		if line := v.rebuild(dst, f); line != nil {
			return line, false
		}
	}
	value := v.lineValue(f)
	if value != nil && !isString(value) {
		return appendCompact(dst, value), false
	}
	line := appendText(dst, value)
	if !v.hasParsedFields(f) || !shipper.IsBareMessage(line[len(dst):]) {
		return line, false
	}
	return v.appendParsed(dst, f), true
}

// appendParsed puts a JSON line together again from the members that the store split it into.
func (v *vendor) appendParsed(dst []byte, f *fields) []byte {
	object := f.record
	if v.fields != "" {
		object = f.get(v.fields)
	}
	line := []byte{'{'}
	for members := jsonscan.Object(object); members.Next(); {
		key, value := members.Key, members.Value
		first, _, _ := bytes.Cut(key, []byte("."))
		switch {
		case slices.Contains(storeKeys, string(first)):
		case string(key) == "_msg" && f.get("msg") != nil:
		case string(key) == "_msg":
			line = appendMember(line, []byte("msg"), value)
		default:
			line = appendMember(line, key, value)
		}
	}
	return appendCompact(dst, closeObject(line))
}

// appendCompact appends JSON on one line, so that an export's indentation is no part of a line's identity.
func appendCompact(dst, value []byte) []byte {
	buffer := bytes.NewBuffer(dst)
	if json.Compact(buffer, value) != nil {
		return append(dst, value...)
	}
	return buffer.Bytes()
}

var klogLevels = map[string]byte{`"INFO"`: 'I', `"WARNING"`: 'W', `"ERROR"`: 'E', `"CRITICAL"`: 'F'}

// rebuildLogEntry undoes what GKE's logging agent does to a line: it takes klog's header apart, and
// moves a JSON line's "severity" out of the payload.
func rebuildLogEntry(dst []byte, f *fields) []byte {
	payload, message, severity := f.get("jsonPayload"), f.get("jsonPayload.message"), f.get("severity")
	level, at := klogLevels[string(severity)], f.timeAt([]string{"timestamp"})
	pid, file := f.get("jsonPayload.pid"), f.get("sourceLocation.file")
	var count int
	for members := jsonscan.Object(payload); members.Next(); {
		count++
	}
	switch {
	case count == 0, f.get("jsonPayload.level", "jsonPayload.severity", "jsonPayload.v") != nil:
		return nil
	case count == 1 && isString(message):
		return appendText(dst, message)
	case count == 2 && isString(message) && pid != nil && file != nil && level != 0 && at != 0:
		dst = time.Unix(0, int64(at)).UTC().AppendFormat(append(dst, level), "0102 15:04:05.000000 ")
		dst = append(appendText(append(append(dst, jsonscan.Bare(pid)...), ' '), file), ':')
		dst = append(append(dst, jsonscan.Bare(f.get("sourceLocation.line"))...), "] "...)
		return appendText(dst, message)
	case level == 0, level == 'E' && f.get("jsonPayload.error", "jsonPayload.err", "jsonPayload.stacktrace") == nil:
		return nil // The agent calls any line on stderr an ERROR if it states no level.
	}
	return appendCompact(dst, append(appendMember([]byte{'{'}, []byte("level"), bytes.ToLower(severity)), payload[1:]...))
}
