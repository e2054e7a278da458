package wrapper

import (
	"bytes"
	"regexp"

	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
	"github.com/loopwatch/loopwatch/internal/text/logline"
)

// maxPrefix is how far into a text line a JSON line may begin.
const maxPrefix = 2048

var (
	// labelSet is what logcli prints between the time, which is off by now, and the line.
	labelSet = regexp.MustCompile(`^\{(?:\w+="[^"]*"(?:, ?)?)*\} +`)
	prose    = regexp.MustCompile(`(?:^| )[A-Za-z']+,? [a-z']+,? [a-z']+[:,.]? |^[A-Za-z' ]+[:,]? +$`)
)

// findAfterLabels looks for a line behind a set of labels. Once there has been one, whatever that
// source has behind labels is a line too.
func (f *Finder) findAfterLabels(text []byte, sameSource bool) bool {
	labels := labelSet.Find(text)
	return labels != nil && (sameSource && f.latest == labelsForm || isLine(text[len(labels):]))
}

// endsInJSONLine reports whether text is a JSON line or an audit event behind a prefix that no
// reader took off. A program's own entry may quote either, and a sentence may quote a line.
func endsInJSONLine(text []byte) bool {
	start := bytes.Index(text[:min(len(text), maxPrefix)], []byte(`{"`))
	if start <= 0 {
		return false
	}
	prefix, object := text[:start], text[start:]
	for word := range bytes.FieldsSeq(prefix) {
		if logline.IsLevel(bytes.Trim(bytes.TrimPrefix(word, []byte("level=")), "[]:")) {
			return false
		}
	}
	if end := jsonscan.ValueEnd(object, 0); end > 0 && bytes.IndexByte(object[end:], '{') >= 0 {
		return false
	}
	s := shapeOf(object)
	return s.isAudit() || s.isEntry() && !prose.Match(prefix)
}
