// Package jsonscan walks JSON in place, without allocating. Logs are often cut off or only nearly
// JSON, and encoding/json would refuse what can still be read of them.
//
// [Object], [Array] and [ValueEnd] are for one record whose end is known. They only match quotes
// and brackets. The Scan functions are for finding a record's end in a stream. They check the
// structure and stop at the first damage, so that a bad record cannot swallow the next.
package jsonscan

import (
	"bytes"
	"iter"
)

// Members iterates over the members of one JSON object, repeated keys included.
type Members struct {
	// Key is the current member's key between its quotes, and Value its value as
	// written, quotes included. Both point into the scanned bytes.
	Key, Value []byte

	data   []byte
	pos    int
	closed bool
}

// Object starts on the object that data begins with. For anything else it has no members.
func Object(data []byte) Members {
	pos := SkipSpace(data, 0)
	if pos == len(data) || data[pos] != '{' {
		return Members{}
	}
	return Members{data: data, pos: pos + 1}
}

// Next moves to the next member. It returns false at the end of the object or at damage.
func (m *Members) Next() bool {
	data := m.data
	pos := SkipSpace(data, m.pos)
	if pos < len(data) && data[pos] == ',' {
		pos = SkipSpace(data, pos+1)
	}
	if pos >= len(data) || m.closed {
		return false
	}
	if data[pos] != '"' {
		if data[pos] == '}' {
			m.pos, m.closed = pos+1, true
		}
		return false
	}
	keyEnd := stringEnd(data, pos)
	if keyEnd < 0 {
		return false
	}
	colon := SkipSpace(data, keyEnd)
	if colon == len(data) || data[colon] != ':' {
		return false
	}
	start := SkipSpace(data, colon+1)
	end := ValueEnd(data, start)
	if end < 0 {
		return false
	}
	m.Key, m.Value, m.pos = data[pos+1:keyEnd-1], data[start:end], end
	return true
}

// Closed reports whether Next has reached the object's closing brace.
func (m *Members) Closed() bool { return m.closed }

// Offset is the position after the last member, or after the closing brace.
func (m *Members) Offset() int { return m.pos }

// Array iterates over the elements of the array that data begins with, up to any damage.
func Array(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		pos := SkipSpace(data, 0)
		for before := byte('['); pos < len(data) && data[pos] == before; before = ',' {
			start := SkipSpace(data, pos+1)
			end := ValueEnd(data, start)
			if end < 0 || !yield(data[start:end]) {
				return
			}
			pos = SkipSpace(data, end)
		}
	}
}

// SkipSpace returns the first position from pos on that is not white space.
func SkipSpace(data []byte, pos int) int {
	for pos < len(data) && data[pos] <= ' ' {
		pos++
	}
	return pos
}

// ValueEnd returns the position after the value that starts at pos, or -1 if there is
// none or it is cut off.
func ValueEnd(data []byte, pos int) int {
	if pos >= len(data) {
		return -1
	}
	switch data[pos] {
	case '"':
		return stringEnd(data, pos)
	case '{', '[':
		return containerEnd(data, pos)
	}
	end := pos
	for end < len(data) && data[end] > ' ' && data[end] != ',' && data[end] != '}' && data[end] != ']' {
		end++
	}
	if end == pos {
		return -1
	}
	return end
}

// stringEnd returns the position after the string at pos, or -1 if it is cut off. It need
// not stop at a newline as [scanString] must, so it can jump from quote to quote, which
// is faster on long messages and stack traces.
func stringEnd(data []byte, pos int) int {
	for pos++; ; pos++ {
		next := bytes.IndexByte(data[pos:], '"')
		if next < 0 {
			return -1
		}
		pos += next
		before := pos - 1
		for data[before] == '\\' {
			before--
		}
		if (pos-before)%2 == 1 {
			return pos + 1
		}
	}
}

func containerEnd(data []byte, pos int) int {
	for depth := 0; pos < len(data); pos++ {
		switch data[pos] {
		case '"':
			end := stringEnd(data, pos)
			if end < 0 {
				return -1
			}
			pos = end - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return pos + 1
			}
		}
	}
	return -1
}
