package intake

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/intake/manifest"
	"github.com/loopwatch/loopwatch/internal/text/ascii"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// readManifest reads a Kubernetes object or list at the start of the window, and reports whether
// there was one. It is given the result of scanning it as a single object.
func (t *textReader) readManifest(end int, result jsonscan.Result) bool {
	data := t.in.Data()
	if t.afterDamage || !manifest.OpensJSON(data) {
		return false
	}
	var list manifest.List
	if start := list.FindItems(data); start > 0 {
		t.lines.Flush()
		t.in.Advance(start)
		t.readItems(&list)
		t.objects.EndList(&list)
		return true
	}
	switch {
	case !t.objects.AcceptsObjects():
		return false
	case result == jsonscan.Complete:
		if !t.objects.ReadObject(data[:end]) {
			return false
		}
		t.in.Advance(end)
	case result != jsonscan.OverLimit && ascii.ContainsAnyOf(data[:end], `"apiVersion"`) && !ascii.ContainsAnyOf(data[:end], `"msg"`, `"level"`):
		// The object is damaged. If it were read as log text, its spec would be sent to the
		// server, and an error in its status would count as a new one.
		t.objects.SkipObject()
		t.resync(max(end-1, 1))
	default:
		return false
	}
	return true
}

// readConditions reads an array of conditions that starts at the given offset, as jq or a JSONPath
// prints one, and reports whether there was one.
func (t *textReader) readConditions(start int) bool {
	const longest = 32 << 10
	if data := t.in.Data()[start:]; !manifest.OpensConditions(data[:min(len(data), lookahead)]) {
		return false
	}
	data := t.in.Peek(longest)
	end := jsonscan.ValueEnd(data[:min(len(data), longest)], start)
	if end < 0 || !t.objects.ReadConditions(data[start:end]) {
		return false
	}
	t.in.Advance(end)
	return true
}

// readItems reads the rest of a list, holding one item at a time.
func (t *textReader) readItems(list *manifest.List) {
	for {
		switch t.in.SkipSeparators() {
		case '{':
			if !t.readListItem(list) {
				return
			}
		case ']':
			t.in.Advance(1)
			t.out.Ignore()
			t.readListEnd(list)
			return
		default:
			t.abandonList(0)
			return
		}
	}
}

// readListItem reads one item, and reports whether the list can be read any further.
func (t *textReader) readListItem(list *manifest.List) bool {
	switch end, result := t.scanObject(); result {
	case jsonscan.Complete:
		t.objects.ReadItem(list, t.in.Data()[:end])
		t.in.Advance(end)
	case jsonscan.OverLimit:
		t.out.Skip(TooLarge)
		t.in.DropValue()
	default:
		t.abandonList(end)
		return false
	}
	return true
}

// readListEnd reads the members that follow the items.
func (t *textReader) readListEnd(list *manifest.List) {
	for t.in.SkipSeparators() == '"' {
		data := t.in.Peek(lookahead)
		key, start, result := jsonscan.ScanKey(data, 0)
		if result != jsonscan.Complete || start >= len(data) {
			t.abandonList(0)
			return
		}
		if data[start] == '"' {
			value, _, _ := bytes.Cut(data[start+1:], []byte(`"`))
			list.Note(key, value)
		}
		t.in.Advance(start)
		t.in.DropValue()
	}
	if t.in.SkipSeparators() == '}' {
		t.in.Advance(1)
	}
}

func (t *textReader) abandonList(damageAt int) {
	t.objects.SkipObject()
	t.resync(max(damageAt-1, 0))
}
