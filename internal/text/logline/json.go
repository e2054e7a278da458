package logline

import (
	"cmp"

	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// decodeJSON reads one JSON object. If the object is cut off, it reads the whole members.
func decodeJSON(e *Entry, text []byte) bool {
	if !e.takeMembers(text) {
		return false
	}
	dialect := dialectOf(e)
	if dialect.headers != nil {
		e.reset(text)
		e.seen.ownHeaders = dialect.headers
		e.takeMembers(text)
	}
	e.Format = dialect.format
	e.Failed = e.Failed || dialect.failed != nil && dialect.failed(e)
	e.useFallbacks()
	return true
}

// takeMembers reads a JSON object into e, and reports whether text begins with one.
func (e *Entry) takeMembers(text []byte) bool {
	members := jsonscan.Object(text)
	start := members.Offset()
	for from := start; members.Next(); from = members.Offset() {
		kind := headerOf(members.Key)
		if e.seen.ownHeaders != nil {
			kind = cmp.Or(e.seen.ownHeaders[string(members.Key)], kind)
		}
		e.take(kind, members.Key, members.Value, from, members.Offset())
	}
	return members.Offset() > start
}

// takeNested makes fields of the members of an object, or of each object in an array.
func (e *Entry) takeNested(kind header, value []byte) {
	if value[0] != '[' {
		e.takeNestedObject(kind, value)
		return
	}
	for element := range jsonscan.Array(value) {
		e.takeNestedObject(kind, element)
	}
}

func (e *Entry) takeNestedObject(kind header, object []byte) {
	for members := jsonscan.Object(object); members.Next(); {
		switch key := string(members.Key); {
		case kind == spansHeader && key == "name": // It is the span's own.
		case kind == nestedHeader && key == "message":
			e.take(fallbackMessageHeader, members.Key, members.Value, 0, 0)
		default:
			e.add(members.Key, members.Value)
		}
	}
}

// opensJSON tells a JSON log line from the fields that follow a message.
func opensJSON(text []byte) bool {
	if len(text) == 0 || text[0] != '{' {
		return false
	}
	for i := range jsonDialects {
		if opening := jsonDialects[i].opening; opening != "" && hasPrefix(text, opening) {
			return true
		}
	}
	return contains(text, `"level":"`) && contains(text, `"ts":`) ||
		contains(text, `"msg":`, `"message":`) && contains(text, `"level":`, `"severity":`, `"ts":`, `"time":`, `timestamp":`, `"logger":`)
}

func jsonStatesDate(text []byte) bool { return contains(text, `"ts":`, `"time":`, `timestamp":`) }
