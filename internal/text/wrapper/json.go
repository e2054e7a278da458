package wrapper

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"strconv"
	"strings"

	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

const (
	// maxDepth bounds the search, and with keyPattern the length of a Form.
	maxDepth = 7
	// maxElements is how many elements of an array are looked at.
	maxElements = 50
	// shortestLine is a quoted klog header.
	shortestLine = 24
)

// shape holds the top-level members that tell whether an object is a log entry.
type shape struct {
	msg, message                bool
	level, time, host, id, verb bool
}

func shapeOf(object []byte) (s shape) {
	for members := jsonscan.Object(object); members.Next(); {
		switch string(members.Key) {
		case "msg":
			s.msg = true
		case "message":
			s.message = members.Value[0] == '"'
		case "level", "severity", "levelname", "log.level":
			s.level = true
		case "ts":
			s.time = true
		case "host", "hostname", "stream", "kubernetes":
			s.host = true
		case "auditID":
			s.id = true
		case "stage", "verb":
			s.verb = true
		}
	}
	return s
}

func (s shape) isAudit() bool { return s.id && s.verb }
func (s shape) isEntry() bool {
	return s.isAudit() || s.msg && (s.level || s.time) || s.message && s.level
}

// pathIn returns the jq path of the first line in a JSON value, which may be cut off.
func pathIn(value []byte, depth int) (path string, found bool) {
	if len(value) < shortestLine || depth > maxDepth {
		return "", false
	}
	switch value[0] {
	case '{':
		return pathInObject(value, depth)
	case '[':
		return pathInArray(value, depth)
	case '"':
		return pathInString(value, depth)
	}
	return "", false
}

func pathInObject(object []byte, depth int) (path string, found bool) {
	s := shapeOf(object)
	if depth > 0 && s.isAudit() {
		return "", true
	}
	if s.msg && s.isEntry() && (depth > 0 || !s.host) {
		return "", depth > 0
	}
	for pos := 1; ; {
		key, start, result := jsonscan.ScanKey(object, jsonscan.SkipSpace(object, pos))
		if result != jsonscan.Complete || start >= len(object) {
			break
		}
		value := valueAt(object, start)
		// A program's own entry may quote a line, or pass one of a library on as its message. A
		// collector that adds a level also says where the line came from.
		if !s.isEntry() || (string(key) == "msg" || string(key) == "message" && !s.msg) && (s.host || bytes.HasPrefix(value, []byte(`"{`))) {
			if path, found = pathIn(value, depth+1); found {
				return stepTo(key) + path, true
			}
		}
		pos = jsonscan.SkipSpace(object, start+len(value)) + 1
		if pos >= len(object) || object[pos-1] != ',' {
			break
		}
	}
	// A message with a level is also how a response tells of an error, so it takes a time too.
	return "", depth > 0 && s.isEntry() && (s.time || bytes.Contains(object, []byte(`"time`)))
}

// carriedPath returns the path of a controller's line in a collector's entry, which has a level and
// a message of its own. An entry that names a controller is that controller's, whatever it quotes.
func carriedPath(object []byte) (path string, found bool) {
	if !mayCarryLine(object) {
		return "", false
	}
	for members := jsonscan.Object(object); members.Next(); {
		holdsLine := bytes.HasPrefix(members.Value, []byte(`"{`))
		switch string(members.Key) {
		case "controller", "reconcileID":
			return "", false
		case "raw", "_raw", "line", "log":
			holdsLine = members.Value[0] == '"'
		}
		if !found && holdsLine && tellsOfController(members.Value) && isLine(unquote(members.Value)) {
			path, found = stepTo(members.Key), true
		}
	}
	return path, found
}

func pathInArray(array []byte, depth int) (path string, found bool) {
	for i, pos := 0, jsonscan.SkipSpace(array, 1); i < maxElements && pos < len(array); i++ {
		value := valueAt(array, pos)
		if path, found = pathIn(value, depth+1); found {
			// In a row such as [time, line], only one cell is the line.
			if first := array[jsonscan.SkipSpace(array, 1):]; value[0] == '"' && i > 0 && i < 10 && isScalarCell(valueAt(first, 0)) {
				return "[" + strconv.Itoa(i) + "]" + path, true
			}
			return "[]" + path, true
		}
		if pos = jsonscan.SkipSpace(array, pos+len(value)); pos >= len(array) || array[pos] != ',' {
			break
		}
		pos = jsonscan.SkipSpace(array, pos+1)
	}
	return "", false
}

// isScalarCell tells a time or a name from a line of prose.
func isScalarCell(value []byte) bool { return bytes.Count(value, []byte(" ")) < 2 }

func pathInString(value []byte, depth int) (path string, found bool) {
	if bytes.IndexByte(value, ' ') < 0 && bytes.IndexByte(value, '\\') < 0 {
		decoded, err := base64.StdEncoding.AppendDecode(nil, jsonscan.Bare(value))
		return " | @base64d", err == nil && isLine(decoded)
	}
	text := unquote(value)
	if isLine(text) {
		return "", true
	}
	if bytes.HasPrefix(text, []byte("{")) {
		if path, found = pathIn(text, depth+1); found {
			return " | fromjson | " + path, true
		}
	}
	return "", false
}

// valueAt returns the value that starts at pos, or all the rest if it has no end.
func valueAt(data []byte, pos int) []byte {
	if end := jsonscan.ValueEnd(data, pos); end > pos {
		return data[pos:end]
	}
	return data[pos:]
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func stepTo(key []byte) string {
	switch {
	case !safeKey.Match(key):
		return "[]?"
	case identifier.Match(key):
		return "." + string(key)
	}
	return `."` + string(key) + `"`
}

func formOf(path string, inArray bool) Form {
	if inArray {
		path = "[]" + path
	}
	if !strings.HasPrefix(path, ".") {
		path = "." + path
	}
	return Form(jsonForm + strings.ReplaceAll(path, " | [", " | .["))
}
