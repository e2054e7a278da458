package wrapper

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/ascii"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
	"github.com/loopwatch/loopwatch/internal/text/logline"
)

// Finder tells the wrappers in one input. The zero Finder is ready.
type Finder struct {
	// latest is the Form of the latest JSON wrapper, and keys are its top-level keys, and its
	// message if it looks like an entry itself. Another record of that source with those keys is a
	// wrapper too, even if it holds only a stack frame or a banner.
	latest Form
	keys   string
	source *model.Source
}

// Find returns the Form of a record. inArray tells that it is an element of a JSON array.
func (f *Finder) Find(text []byte, source *model.Source, inArray bool) Form {
	if len(text) == 0 || source.Pod != "" && text[0] != '{' || opensAsOwnEntry(text) {
		return ""
	}
	if text = bytes.TrimSpace(text); len(text) == 0 || bytes.HasPrefix(text, []byte(`{"loopwatch`)) {
		return ""
	}
	var form Form
	switch {
	case text[0] == '{' && len(text) > 1 && text[1] != '"' && f.findAfterLabels(text, f.source != nil && source.ID() == f.source.ID()):
		f.latest, f.keys, f.source = labelsForm, "", source
		return labelsForm
	case text[0] == '{':
		return f.findInObject(text, source, inArray)
	case bytes.HasPrefix(text, []byte(`["`)), bytes.HasPrefix(text, []byte(`[["`)), bytes.HasPrefix(text, []byte(`[[{`)):
		if path, found := pathIn(text, 0); found {
			form = formOf(path, false)
		}
	case text[0] == '"' && jsonscan.ValueEnd(text, 0) == len(bytes.TrimSuffix(text, []byte(","))):
		// It is the output of jq without -r, or an element of an array of strings.
		if isLine(unquote(text)) {
			form = jsonForm + `.. | strings`
		}
	case !logline.Unprefixed(text):
		if form = findInRow(text); form == "" {
			form = findInPairs(text)
		}
		if form == "" && endsInJSONLine(text) {
			form = prefixForm
		}
	}
	return form
}

// opensAsOwnEntry rules out the lines of the usual loggers at little cost.
func opensAsOwnEntry(text []byte) bool {
	if text[0] != '{' {
		return logline.OpensKlog(text)
	}
	if !ascii.HasAnyPrefix(text, `{"level":"`, `{"ts":`, `{"time":"`) {
		return false
	}
	at := bytes.Index(text, []byte(`msg":"`))
	return at > 0 && text[at-1] == '"' && bytes.IndexByte(text[1:at], '{') < 0 && !bytes.HasPrefix(text[at+len(`msg":"`):], []byte("{")) && !mayCarryLine(text[at:])
}

// mayCarryLine reports whether a member of an entry could be a whole line. Few entries have an escape.
func mayCarryLine(text []byte) bool {
	return bytes.IndexByte(text, '\\') >= 0 &&
		(containsAt(text, `"{\"`, '{') || containsAt(text, `raw":`, 'w') || containsAt(text, `"line":`, ':') || containsAt(text, `"log":`, 'g'))
}

// containsAt is bytes.Contains for a part whose first byte is common. It searches for the rare one.
func containsAt(text []byte, part string, rare byte) bool {
	offset := strings.IndexByte(part, rare)
	for start := 0; start+len(part) <= len(text); start++ {
		next := bytes.IndexByte(text[start+offset:], rare)
		if next < 0 {
			return false
		}
		if start += next; text[start] == part[0] && ascii.HasAnyPrefix(text[start:], part) {
			return true
		}
	}
	return false
}

func tellsOfController(text []byte) bool {
	return ascii.ContainsAnyOf(text, "Reconcil", "reconcileID", "has been modified", "auditID")
}

func (f *Finder) findInObject(object []byte, source *model.Source, inArray bool) Form {
	// Shippers send every pod's log, and many programs quote the lines of others.
	if source.Pod == "" || tellsOfController(object) {
		if path, found := pathIn(object, 0); found {
			form := formOf(path, inArray)
			if s := shapeOf(object); !s.isEntry() || s.host { // Else the program's own entries have the same keys.
				f.latest, f.keys, f.source = form, keysOf(object), source
			}
			return form
		}
		if path, found := carriedPath(object); found {
			f.latest, f.keys, f.source = formOf(path, inArray), keysOf(object)+messageOf(object), source
			return f.latest
		}
	}
	if f.keys == "" || source.ID() != f.source.ID() {
		return ""
	}
	if keys := keysOf(object); keys == f.keys || keys+messageOf(object) == f.keys {
		return f.latest
	}
	return ""
}

func messageOf(object []byte) string {
	for members := jsonscan.Object(object); members.Next(); {
		if key := string(members.Key); key == "msg" || key == "message" {
			return string(members.Value)
		}
	}
	return ""
}

func keysOf(object []byte) string {
	var keys []byte
	for members := jsonscan.Object(object); members.Next(); {
		keys = append(append(keys, members.Key...), ',')
	}
	return string(keys)
}

// isLine reports whether text begins as a log line or an audit event does. A time alone is not
// enough, since records have those in members of their own.
func isLine(text []byte) bool {
	if len(text) > 0 && text[0] == '{' {
		return shapeOf(text).isEntry()
	}
	if end := logline.TimeEnd(text); end > 0 && logline.OpensDate(text) {
		if ascii.HasAnyPrefix(text[end:], " stdout ", " stderr ") {
			return true
		}
		if !bytes.ContainsAny(bytes.TrimSpace(text[end:]), " \t") {
			return false
		}
	}
	return logline.OpensEntry(text) && (!bytes.HasPrefix(text, []byte("level=")) || bytes.Contains(text, []byte("msg=")))
}

func unquote(value []byte) []byte {
	text, _, result := jsonscan.ScanUnquoted(nil, value, 0)
	if result != jsonscan.Complete {
		return jsonscan.AppendUnescaped(nil, value[1:]) // The start of a string that is cut off will do.
	}
	return text
}

const maxColumns = 40

// findInRow looks for a line in a row of CSV. encoding/csv does not serve: the row may go on in
// later lines, and an ordinary log line must be ruled out by its first few bytes.
func findInRow(row []byte) Form {
	var delimiter byte
	for column := 0; column < maxColumns && len(row) > 0; column++ {
		cell, quoted, rest := cutCell(row, delimiter)
		switch {
		case delimiter != 0:
		case len(rest) > 0 && bytes.ContainsAny(rest[:1], ",;\t"):
			delimiter = rest[0]
		case len(rest) == 0 && quoted:
			delimiter = ','
		default:
			return ""
		}
		// A tab before a line that is not quoted only ends a prefix.
		if quoted && isLine(bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))) || !quoted && column > 0 && delimiter != '\t' && isLine(row) && isLine(cell) {
			return Form(csvForm + string(delimiter) + strconv.Itoa(column))
		}
		if !quoted && (bytes.ContainsAny(cell, "\"{=\t") || bytes.Count(cell, []byte(" ")) > 3) || len(rest) == 0 || rest[0] != delimiter {
			return ""
		}
		row = rest[1:]
	}
	return ""
}

// cutCell returns a row's first cell, and the rest from the delimiter on. A zero delimiter is any.
func cutCell(row []byte, delimiter byte) (cell []byte, quoted bool, rest []byte) {
	if row[0] != '"' {
		end := bytes.IndexByte(row, delimiter)
		if delimiter == 0 {
			end = bytes.IndexAny(row[:min(len(row), 128)], ",;\t")
		}
		if end < 0 {
			return row, false, nil
		}
		return row[:end], false, row[end:]
	}
	for i := 1; i < len(row); i++ {
		if row[i] == '"' {
			if i++; i == len(row) || row[i] != '"' {
				return row[1 : i-1], true, row[i:]
			}
		}
	}
	return row[1:], true, nil
}

var quotedPair = regexp.MustCompile(`(?:^| )(log|line|message|raw|_raw|body|content)="`)

// findInPairs looks for a line in a record of key=value pairs that has no message of its own.
func findInPairs(text []byte) Form {
	key, _, isPair := bytes.Cut(text[:min(len(text), 32)], []byte("="))
	if !isPair || bytes.ContainsAny(key, " \t") || bytes.Contains(text, []byte("level=")) && bytes.Contains(text, []byte(" msg=")) && !bytes.Contains(text, []byte(`msg=\"`)) {
		return ""
	}
	at := quotedPair.FindSubmatchIndex(text)
	if at == nil || bytes.Contains(text[:at[0]], []byte("msg=")) || !isLine(unquote(text[at[1]-1:])) {
		return ""
	}
	return Form(logfmtForm + string(text[at[2]:at[3]]))
}
