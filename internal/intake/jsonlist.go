package intake

import (
	"bytes"
	"strings"

	"github.com/loopwatch/loopwatch/internal/text/ascii"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// readManifest reads the API server's JSON at the start of the window, and reports whether it is that.
func (t *textReader) readManifest(end int, result jsonscan.Result) bool {
	data := t.in.data()
	if t.lost || !opensManifest(data) {
		return false
	}
	var list objectList
	if start := list.findItems(data); start > 0 {
		t.flushPretty()
		t.in.advance(start)
		t.readItems(&list)
		t.endList(&list)
		return true
	}
	switch {
	case !t.takesObjects():
		return false
	case result == jsonscan.Complete:
		if !t.takeObject(data[:end]) {
			return false
		}
		t.in.advance(end)
	case result != jsonscan.OverLimit && ascii.ContainsAnyOf(data[:end], `"apiVersion"`) && !ascii.ContainsAnyOf(data[:end], `"msg"`, `"level"`):
		// As text, its spec would be sent on and an error in its status counted.
		t.skipObject()
		t.resync(max(end-1, 1))
	default:
		return false
	}
	return true
}

// findItems returns where the items of a list begin, or zero if data opens no list.
func (l *objectList) findItems(data []byte) int {
	for pos := jsonscan.SkipSpace(data, 1); ; {
		key, start, result := jsonscan.ScanKey(data, pos)
		if result != jsonscan.Complete || start >= len(data) {
			return 0
		}
		switch string(key) {
		case "items":
			if data[start] != '[' || l.apiVersion+l.kind == "" || l.kind != "" && !strings.HasSuffix(l.kind, "List") {
				return 0
			}
			return start + 1
		case "apiVersion", "kind", "metadata":
		default:
			return 0
		}
		if pos, result = jsonscan.ScanValue(data, start, DefaultLimits().Depth); result != jsonscan.Complete {
			return 0
		}
		l.note(key, data[start:pos])
		if pos, result = jsonscan.ScanComma(data, pos, '}'); result != jsonscan.Complete {
			return 0
		}
	}
}

// readItems reads the rest of a list, holding one item at a time.
func (t *textReader) readItems(list *objectList) {
	for {
		switch t.skipSeparators() {
		case '{':
			if !t.readListItem(list) {
				return
			}
		case ']':
			t.in.advance(1)
			t.readable++
			t.readListEnd(list)
			return
		default:
			t.abandonList(0)
			return
		}
	}
}

func (t *textReader) readListItem(list *objectList) bool {
	switch end, result := t.scanObject(); result {
	case jsonscan.Complete:
		t.takeItem(list, t.in.data()[:end])
		t.in.advance(end)
	case jsonscan.OverLimit:
		t.skip(TooLarge)
		t.dropValue()
	default:
		t.abandonList(end)
		return false
	}
	return true
}

// readListEnd reads the members that follow the items.
func (t *textReader) readListEnd(list *objectList) {
	for t.skipSeparators() == '"' {
		data := t.in.peek(lookahead)
		key, start, result := jsonscan.ScanKey(data, 0)
		if result != jsonscan.Complete || start >= len(data) {
			t.abandonList(0)
			return
		}
		if data[start] == '"' {
			value, _, _ := bytes.Cut(data[start+1:], []byte(`"`))
			list.note(key, value)
		}
		t.in.advance(start)
		t.dropValue()
	}
	if t.skipSeparators() == '}' {
		t.in.advance(1)
	}
}

func (t *textReader) abandonList(damageAt int) {
	t.skipObject()
	t.resync(max(damageAt-1, 0))
}

// skipSeparators returns the next other byte, or zero at the end.
func (t *textReader) skipSeparators() byte {
	for data := t.in.peek(1); len(data) > 0; data = t.in.peek(1) {
		if data[0] > ' ' && data[0] != ',' {
			return data[0]
		}
		t.in.advance(1)
	}
	return 0
}

// dropValue passes over a JSON value of any size.
func (t *textReader) dropValue() {
	var skipper jsonscan.Skipper
	for data := t.in.peek(1); len(data) > 0; data = t.in.peek(1) {
		n, done := skipper.Skip(data)
		if t.in.advance(n); done {
			return
		}
	}
}
