// Package logline recognises and decodes the layout of one log entry, whichever library wrote
// it. Each layout is a row in encoders.go, and each JSON dialect a row in json_dialects.go.
package logline

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// maxFields bounds the fields kept of one entry. A logger's context comes first.
const maxFields = 256

// Field is one key with its value.
type Field struct {
	Key []byte
	// Value is as JSON writes it: a string has its quotes. [Entry.Text] gives its text.
	Value []byte
}

// Entry is one decoded log entry. It is meant to be reused. Its slices are valid until the
// next Decode, and only while the decoded text is.
type Entry struct {
	Format Format
	Stamp  Stamp
	// IsEvent is true for a logged Kubernetes Event, which has the fields "object", "type" and
	// "reason".
	IsEvent bool
	// Failed is true at the error level and above.
	Failed                  bool
	Logger, Caller, Message []byte
	// Fields keeps the order of the line, and its repeated keys.
	Fields []Field

	text []byte
	seen headers
	// stack is the stack trace's value. text[stackFrom:stackTo] is that value with its key.
	stack              []byte
	stackFrom, stackTo int
	unescaped          []byte
}

// Decode reads text into e. Text of no known layout is all message.
func (e *Entry) Decode(text []byte) {
	for i := range encoders {
		if e.reset(text); encoders[i].decode(e, text) {
			break
		}
	}
	e.readEvent()
}

// Field returns the value of the first field with the given key, or nil.
func (e *Entry) Field(key string) []byte {
	for _, field := range e.Fields {
		if string(field.Key) == key {
			return field.Value
		}
	}
	return nil
}

func (e *Entry) reset(text []byte) {
	*e = Entry{text: text, Fields: e.Fields[:0], unescaped: e.unescaped[:0]}
}

func (e *Entry) add(key, value []byte) {
	if len(e.Fields) < maxFields {
		e.Fields = append(e.Fields, Field{key, value})
	}
}

// Text returns a string value with its quoting undone, and any other value as it is.
func (e *Entry) Text(value []byte) []byte {
	bare := jsonscan.Bare(value)
	if len(bare) == len(value) || bytes.IndexByte(bare, '\\') < 0 {
		return bare
	}
	start := len(e.unescaped)
	e.unescaped = jsonscan.AppendUnescaped(e.unescaped, bare)
	return e.unescaped[start:]
}

// Stack returns the lines of the entry's stack trace, if it has one.
func (e *Entry) Stack() []byte { return e.Text(e.stack) }

// HasStack reports whether the entry came with its stack trace.
func (e *Entry) HasStack() bool { return len(bytes.TrimSpace(jsonscan.Bare(e.stack))) > 0 }

// HasStackField reports whether the entry has a place for a stack trace, even an empty one.
func (e *Entry) HasStackField() bool { return e.stackTo > e.stackFrom }

// AppendWithoutStack appends the entry as it was written, less its stack trace.
func (e *Entry) AppendWithoutStack(dst []byte) []byte {
	return append(append(dst, e.text[:e.stackFrom]...), e.text[e.stackTo:]...)
}
