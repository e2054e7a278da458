package logline

import (
	"bytes"
	"time"

	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// This file tells which parts of a decoded line may vary without changing how it is
// decoded, so that a caller can reuse one result for many lines. A decoder must keep to
// what it promises: the layout depends neither on the values of ordinary fields, nor on
// the numbers in a message after its first columns.

// StampLayout is the way in which a time is written. A time can stand in for another of
// the same layout without changing how the rest of the line is decoded.
type StampLayout uint8

const (
	epochLayout StampLayout = 1 << iota
	klogLayout
	// calendarLayout may be combined with a space after the date and a decimal comma.
	calendarLayout
	withSpace
	withComma
)

// ReadStamp reads the time that text begins with. The width is zero if there is none,
// or if its reading could depend on what follows it.
func ReadStamp(text []byte) (stamp Stamp, layout StampLayout, width int) {
	const dateEnd, secondsEnd = len(time.DateOnly), len(time.DateTime)
	if stamp, width = readStamp(text); stamp.Time == 0 {
		stamp, width = readKlogStamp(text)
		return stamp, klogLayout, width
	}
	switch {
	case width < secondsEnd || text[13] != ':':
		if isDigit(text[width-1]) && text[width-2]|0x20 != 'e' {
			return stamp, epochLayout, width
		}
	case text[dateEnd] == 'T' || text[dateEnd] == ' ':
		if layout = calendarLayout; text[dateEnd] == ' ' {
			layout |= withSpace
		}
		if width > secondsEnd && text[secondsEnd] == ',' {
			layout |= withComma
		}
		return stamp, layout, width
	}
	return Stamp{}, 0, 0
}

// EndsStamp reports whether c ends any time that stands before it.
func EndsStamp(c byte) bool { return c == '"' || c == '\t' || c == ' ' }

// OpensWithStamp reports whether a time stands at the start of text, or after klog's level or a bracket.
func OpensWithStamp(text []byte) bool {
	if text = skipBlanks(text); len(text) > 0 && !isDigit(text[0]) {
		text = text[1:]
	}
	_, width := readKlogStamp(text)
	stamp, _ := readStamp(text)
	return width > 0 || stamp.Time != 0
}

// StampSpan returns where in the line the entry's time is written, and in which layout.
// It returns false if the decoder did not say where, or if [ReadStamp] cannot read it.
func (e *Entry) StampSpan() (from, to int, layout StampLayout, ok bool) {
	if from, ok = Offset(e.text, e.seen.stamp); !ok {
		if from, ok = e.afterKey(e.seen.timeKey); !ok {
			return 0, 0, 0, false
		}
		if e.text[from] == '"' {
			from++
		}
	}
	stamp, layout, width := ReadStamp(e.text[from:])
	to = from + width
	delimited := to == len(e.text) || bytes.IndexByte([]byte("\"\t ,}]"), e.text[to]) >= 0
	return from, to, layout, stamp == e.Stamp && delimited
}

// ValueOffset returns the position in the line that corresponds to field.Value[0]. It
// returns false if the decoder may read the value itself, or has rewritten it. The caller
// may vary letters, digits, dots and hyphens in the value, but may not make it a [Literal].
func (e *Entry) ValueOffset(field Field) (offset int, ok bool) {
	offset, ok = e.afterKey(field.Key)
	if !ok || headerOf(field.Key) != notHeader || e.seen.ownHeaders[string(field.Key)] != notHeader || IsLevel(field.Key) {
		return 0, false
	}
	value, written := field.Value, e.text[offset:]
	if value[0] == '"' && written[0] != '"' {
		value, offset = jsonscan.Bare(value), offset-1 // The decoder added the quotes.
	}
	if len(written) < len(value) {
		return 0, false
	}
	for i, c := range value {
		if c != written[i] && (c != ':' || written[i] != '=') { // logr writes "=" in objects.
			return 0, false
		}
	}
	return offset, true
}

// afterKey returns the position in the line at which a key's value begins.
func (e *Entry) afterKey(key []byte) (int, bool) {
	at, ok := Offset(e.text, key)
	if !ok {
		return 0, false
	}
	rest := skipSpace(bytes.TrimPrefix(e.text[at+len(key):], []byte(`"`)))
	if hasPrefix(rest, ":") {
		rest = skipSpace(rest[1:])
	} else {
		rest = bytes.TrimPrefix(rest, []byte("="))
	}
	return len(e.text) - len(rest), len(rest) > 0
}

// MessageOffset returns where in the line the message begins. It returns false if the
// message was unescaped, or if other numbers in it could make a time or a key of part of
// it. Where the format is not known, the caller must also check [OpensWithStamp].
func (e *Entry) MessageOffset() (offset int, ok bool) {
	if bytes.Contains(e.Message, []byte(`"=`)) {
		return 0, false
	}
	rest := e.Message
	for i := range maxClockWords {
		var word []byte
		word, rest = cutWord(skipBlanks(rest))
		after := word[len(leadingDigits(word)):]
		mayBeClock := len(after) < len(word) && bytes.IndexByte(after[:min(len(after), 2)], ':') >= 0
		mayBeDate := len(after) < len(word) && (hasPrefix(after, "-", "/") || contains(after, "e+", "E+"))
		if mayBeClock || i == 0 && (mayBeDate || contains(word, "=")) {
			return 0, false
		}
	}
	return Offset(e.text, e.Message)
}

// Offset returns where part begins in whole, if it was sliced from it. A copy of the
// same bytes is not found, and neither is an empty part.
func Offset(whole, part []byte) (int, bool) {
	at := cap(whole) - cap(part)
	return at, len(part) > 0 && at >= 0 && at+len(part) <= len(whole) && &whole[at] == &part[0]
}
