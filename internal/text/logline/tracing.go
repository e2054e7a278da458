package logline

import "bytes"

// tracingText and tracingJSON are written by Rust's tracing-subscriber, which kube-rs operators use.
var (
	tracingText = Format{name: "tracing"}
	tracingJSON = Format{name: "tracing-json"}
)

// The search for a line's spans reads at most this many, and this many bytes for a name.
const (
	maxSpans    = 16
	maxSpanName = 128
)

// decodeTracing reads `time LEVEL outer{key=value}:inner: crate::module: message key=value`.
// The spans' fields become the entry's. The module is left out: one pass logs from several.
func decodeTracing(e *Entry, text []byte) bool {
	written := skipBlanks(text)
	stamp, width := readStamp(written)
	if width < len(written) && written[width] == '\t' {
		return false
	}
	level, rest := cutWord(skipBlanks(written[width:]))
	known, failed := readLevel(level)
	if !known || !isUpper(level[1]) {
		return false
	}
	rest, hasSpans := e.cutSpans(skipBlanks(rest))
	if !hasSpans {
		rest, hasSpans = e.cutCompactSpans(rest)
	}
	word, after := cutWord(rest)
	isModule := bytes.HasSuffix(word, []byte(":")) && (hasSpans || contains(word, "::")) && !contains(word, "=", `"`)
	if !hasSpans && !isModule {
		return false
	}
	if isModule {
		rest = skipBlanks(after)
	}
	if word, after = cutWord(rest); contains(word, ".rs:") && word[len(word)-1] == ':' {
		rest = skipBlanks(after)
	}
	e.Format, e.Stamp, e.Failed, e.seen.level = tracingText, stamp, failed, level
	e.seen.stamp = written[:width]
	if message := e.cutTrailingPairs(rest); len(message) > 0 {
		e.Message = message
	}
	e.useFallbacks()
	return true
}

// cutSpans reads the spans that text begins with, if any of them has fields.
func (e *Entry) cutSpans(text []byte) (rest []byte, found bool) {
	rest = text
	for range maxSpans {
		open := 0
		for open < min(len(rest), maxSpanName) && isSpanNameByte(rest, open) {
			open++
		}
		if open == 0 || !hasPrefix(rest[open:], "{") || rest[open-1] == ' ' {
			break
		}
		fields, after, closed := bytes.Cut(rest[open+1:], []byte("}:"))
		if key, _ := cutKey(fields); !closed || key == nil {
			break
		}
		e.takeSpanFields(fields)
		if rest, found = after, true; hasPrefix(rest, " ") {
			break
		}
	}
	if found {
		_, rest = cutWord(rest) // The innermost spans may have no fields.
	}
	return skipBlanks(rest), found
}

// cutCompactSpans reads kube-rs's span in the compact layout, which puts the names of the spans
// before the message and their fields after it.
func (e *Entry) cutCompactSpans(text []byte) (rest []byte, found bool) {
	if !hasPrefix(text, "reconciling object:") {
		return text, false
	}
	at := bytes.LastIndex(text, []byte(" object.ref="))
	if at < 0 {
		return text, false
	}
	e.takeSpanFields(bytes.TrimSpace(text[at:]))
	_, rest = cutWord(text[len("reconciling "):at])
	return skipBlanks(rest), true
}

// isSpanNameByte allows the spaces in "reconciling object", but not the one after a colon.
func isSpanNameByte(text []byte, at int) bool {
	return isKeyByte(text[at]) || text[at] == ':' || text[at] == ' ' && at > 0 && text[at-1] != ':'
}

// takeSpanFields reads pairs whose values may hold spaces without quotes.
func (e *Entry) takeSpanFields(text []byte) {
	for key, rest := cutKey(text); key != nil; {
		end := valueEnd(rest)
		next, after := cutKey(skipSpace(rest[end:]))
		for next == nil && end < len(rest) {
			end = len(rest) - len(skipSpace(rest[end:]))
			end += wordEnd(rest[end:])
			if end < len(rest) && rest[end] < ' ' {
				end++
			}
			next, after = cutKey(skipSpace(rest[end:]))
		}
		e.add(key, e.asJSON(rest[:end]))
		key, rest = next, after
	}
}
