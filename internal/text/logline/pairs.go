package logline

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// maxKey bounds a key in key=value text.
const maxKey = 256

// takePairs reads every key=value in rest, which runs to the end of the entry's text.
func (e *Entry) takePairs(rest []byte) {
	for rest = skipSpace(rest); len(rest) > 0; rest = skipSpace(rest) {
		from := len(e.text) - len(rest)
		key, after := cutKey(rest)
		if key == nil {
			key, after = cutTwoWordKey(rest)
		}
		if key == nil {
			rest = rest[tokenEnd(rest):]
			continue
		}
		end := valueEnd(after)
		value := after[:end]
		rest = after[end:]
		if string(value) != "<" { // klog's mark for a value on the lines that follow
			e.take(headerOf(key), key, e.asJSON(value), from, len(e.text)-len(rest))
		}
	}
}

// cutTrailingPairs reads the pairs that end a line of free text, and returns that text.
func (e *Entry) cutTrailingPairs(text []byte) []byte {
	first := text[:len(text)-len(fromLineBreak(text))]
	if bytes.IndexByte(first, '=') < 0 {
		return bytes.TrimSpace(text)
	}
	var pairs []byte
	for rest := skipSpace(first); len(rest) > 0; rest = skipSpace(rest) {
		key, after := cutKey(rest)
		if key == nil {
			pairs, rest = nil, rest[tokenEnd(rest):]
			continue
		}
		if pairs == nil {
			pairs = rest
		}
		rest = after[valueEnd(after):]
	}
	if pairs == nil {
		return bytes.TrimSpace(text)
	}
	start := len(first) - len(pairs)
	e.takePairs(text[start:])
	return bytes.TrimSpace(text[:start])
}

// cutKey reads the `key=` or `"key"=` that text begins with. The key is nil without one.
func cutKey(text []byte) (key, rest []byte) {
	head := text[:min(len(text), maxKey)]
	end := 0
	if len(head) > 0 && head[0] == '"' {
		end = max(jsonscan.ValueEnd(head, 0), 0)
	} else {
		for end < len(head) && isKeyByte(head[end]) {
			end++
		}
	}
	if end == 0 || end == len(text) || text[end] != '=' {
		return nil, text
	}
	return jsonscan.Bare(text[:end]), text[end+1:]
}

// cutTwoWordKey reads a key such as `reconciler kind=`, which klog and logrus do not quote.
func cutTwoWordKey(text []byte) (key, rest []byte) {
	first, second := cutWord(text[:min(len(text), maxKey)])
	if name := string(first); len(second) == 0 || name != "reconciler" && name != "cluster" && name != "worker" {
		return nil, text
	}
	if key, rest = cutKey(text[len(first)+1:]); key == nil {
		return nil, text
	}
	return text[:len(text)-len(rest)-1], rest
}

func isKeyByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '_' || c == '.' || c == '-' || c == '/' || c == '@'
}

// valueEnd returns the length of the value that text begins with. One that is never
// closed runs to the end, so that no text is searched twice.
func valueEnd(text []byte) int {
	switch {
	case bytes.HasPrefix(text, []byte("<\n")):
		if end := bytes.Index(text, []byte("\n >")); end >= 0 {
			return end + len("\n >")
		}
		return len(text)
	case len(text) > 0 && (text[0] == '"' || text[0] == '{' || text[0] == '['):
		if end := jsonscan.ValueEnd(text, 0); end >= 0 {
			return end
		}
		return len(text)
	}
	return wordEnd(text)
}

// tokenEnd returns the length of the word or the quoted text that text begins with.
func tokenEnd(text []byte) int {
	if text[0] == '"' {
		return valueEnd(text)
	}
	return wordEnd(text)
}

func wordEnd(text []byte) int {
	end := 0
	for end < len(text) && text[end] > ' ' {
		end++
	}
	return end
}

func skipSpace(text []byte) []byte { return text[jsonscan.SkipSpace(text, 0):] }

// asJSON returns a value as JSON would have written it.
func (e *Entry) asJSON(value []byte) []byte {
	start := len(e.unescaped)
	switch {
	case LiteralOf(value) == Null || string(value) == `"<nil>"`:
		e.unescaped = append(e.unescaped, "null"...)
	case len(value) > 1 && value[0] == '"' && value[len(value)-1] == '"':
		return value
	case bytes.HasPrefix(value, []byte(`{"`)):
		// logr's own encoder writes {"name"="a" "namespace"="b"}.
		e.unescaped = append(e.unescaped, value...)
		for object, i := e.unescaped[start:], 1; i < len(object); i++ {
			if object[i] == '=' && object[i-1] == '"' {
				object[i] = ':'
			}
		}
	case bytes.HasPrefix(value, []byte("<\n")):
		e.unescaped = appendQuoted(e.unescaped, bytes.TrimSpace(bytes.TrimSuffix(value[1:], []byte(">"))))
	default:
		e.unescaped = appendQuoted(e.unescaped, value)
	}
	return e.unescaped[start:]
}

func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, c := range text {
		if c == '"' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}
