package export

import (
	"bytes"
	"regexp"
	"time"

	"github.com/loopwatch/loopwatch/internal/intake/timestamp"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// These bound how much of a record is indexed.
const maxFields, maxPath, maxNesting = 2048, 64, 4

// fields indexes the members of one record by path. Its values point into the record.
type fields struct {
	record []byte
	list   []field
	paths  []byte
}

type field struct{ path, value []byte }

// streamLabel matches one label of a stream selector, such as {pod="a",namespace="b"}.
var streamLabel = regexp.MustCompile(`([\w.]+)=\\"([^"\\]*)\\"`)

func (f *fields) index(record []byte) {
	f.record, f.list, f.paths = record, f.list[:0], f.paths[:0]
	f.addMembers(nil, record, maxNesting)
	for _, label := range streamLabel.FindAllSubmatch(f.get("_stream"), maxFields) {
		f.add([]byte("_stream"), label[1], jsonscan.AppendQuoted(nil, label[2]))
	}
}

// addMembers adds an object's members before theirs, so that a large one cannot crowd out the rest.
func (f *fields) addMembers(parent, object []byte, nesting int) {
	first := len(f.list)
	for members := jsonscan.Object(object); members.Next(); {
		f.add(parent, members.Key, members.Value)
	}
	for _, member := range f.list[first:] {
		if member.value[0] == '{' && nesting > 1 {
			f.addMembers(member.path, member.value, nesting-1)
		}
	}
}

func (f *fields) add(parent, key, value []byte) {
	if len(f.list) == maxFields || len(parent)+len(key) > maxPath || len(value) == 0 || string(value) == "null" {
		return
	}
	start := len(f.paths)
	if len(parent) > 0 {
		f.paths = append(append(f.paths, parent...), '.')
	}
	f.paths = append(f.paths, key...)
	f.list = append(f.list, field{f.paths[start:], value})
}

// under returns the JSON value whose path is prefix followed by path, or nil.
func (f *fields) under(prefix, path string) []byte {
	for i := range f.list {
		if p := f.list[i].path; len(p) == len(prefix)+len(path) && string(p[len(prefix):]) == path && string(p[:len(prefix)]) == prefix {
			return f.list[i].value
		}
	}
	return nil
}

// get returns the JSON value at the first of the paths that has one, or nil.
func (f *fields) get(paths ...string) []byte {
	for _, path := range paths {
		if value := f.under("", path); value != nil {
			return value
		}
	}
	return nil
}

// timeAt returns the first time that can be read at the paths. One with whole seconds gives way to
// a later one with a fraction, because it may be the line's own and not the runtime's.
func (f *fields) timeAt(paths []string) (at model.Time) {
	for _, path := range paths {
		found := parseTime(f.get(path))
		if found%model.Time(time.Second) != 0 {
			return found
		}
		if at == 0 {
			at = found
		}
	}
	return at
}

// timeLayouts are the stores' own ways to write a time. None leaves the day and month in doubt.
var timeLayouts = []string{
	"Jan 2, 2006 @ 15:04:05",        // Kibana
	"2006-01-02 15:04:05 MST",       // Splunk
	"2006-01-02T15:04:05Z0700",      // Splunk's CSV
	"2006-01-02 15:04:05 Z0700 MST", // Go
}

func parseTime(value []byte) model.Time {
	text := bytes.TrimSpace(jsonscan.Bare(value))
	if at := timestamp.FromJSON(text); at != 0 || len(text) == 0 {
		return at
	}
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, string(text)); err == nil {
			return timestamp.Unix(at.Unix(), int64(at.Nanosecond()))
		}
	}
	return 0
}

func isString(value []byte) bool { return len(value) > 0 && value[0] == '"' }

// appendText appends a JSON string's text. Any other value has none.
func appendText(dst, value []byte) []byte {
	if !isString(value) {
		return dst
	}
	return jsonscan.AppendUnescaped(dst, jsonscan.Bare(value))
}

// appendMember adds a member to an object that is being built, which ends with closeObject.
func appendMember(object, key, value []byte) []byte {
	object = append(append(append(object, '"'), key...), '"', ':')
	return append(append(object, value...), ',')
}

func closeObject(object []byte) []byte { return append(bytes.TrimSuffix(object, []byte(",")), '}') }
