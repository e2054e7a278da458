package pasted

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/intake/record"
	"github.com/loopwatch/loopwatch/internal/intake/source"
	"github.com/loopwatch/loopwatch/internal/text/ascii"
	"github.com/loopwatch/loopwatch/internal/text/logline"
)

// maxName is the longest name that Kubernetes allows.
const maxName = 253

// cutName splits off the name of a pod, namespace or container. It is empty if there is none.
func cutName(text []byte) (name, rest []byte) {
	end, letters := 0, false
	for ; end < min(len(text), maxName); end++ {
		if c := text[end]; c >= 'a' && c <= 'z' {
			letters = true
		} else if !ascii.IsDigit(c) && (end == 0 || c != '-' && c != '.' && c != '_') {
			break
		}
	}
	if !letters || logline.IsLevel(text[:end]) || logline.OpensEpoch(text) {
		return nil, text
	}
	return text[:end], text[end:]
}

// looksLikePod reports whether name ends as a workload's pods do: in an ordinal, or in
// five made-up characters, which hold no vowel unless a hash stands before them.
func looksLikePod(name []byte) bool {
	dash := bytes.LastIndexByte(name, '-')
	if dash <= 0 {
		return false
	}
	suffix, hash := name[dash+1:], name[bytes.LastIndexByte(name[:dash], '-')+1:dash]
	return ascii.AllDigits(suffix) || len(suffix) >= 5 && !bytes.ContainsAny(suffix, "aeiouy._") ||
		len(suffix) == 5 && len(hash) >= 8 && bytes.ContainsAny(hash, "0123456789")
}

// cutNames reads stern's "[namespace] pod container ", or a pod or container alone.
func cutNames(count int) cutter {
	return func(text []byte) (c cut, ok bool) {
		var names [3][]byte
		c.rest = text
		for i := range count {
			if names[i], c.rest = cutName(c.rest); names[i] == nil || len(c.rest) > 0 && c.rest[0] != ' ' && c.rest[0] != '\t' {
				return c, false
			}
			c.key = text[:len(text)-len(c.rest)]
			c.rest = c.rest[min(1, len(c.rest)):]
		}
		c.place, ok = placeOf(names[:count])
		return c, ok
	}
}

// placeOf tells which name is which. Several plain words are prose.
func placeOf(names [][]byte) (_ place, ok bool) {
	switch last := names[len(names)-1]; {
	case len(names) == 3:
		return place{namespace: names[0], pod: names[1], container: last}, bytes.IndexByte(names[1], '-') > 0
	case len(names) == 2 && looksLikePod(last) && !looksLikePod(names[0]):
		return place{namespace: names[0], pod: last}, true
	case len(names) == 2:
		return place{pod: names[0], container: last}, bytes.IndexByte(names[0], '-') > 0
	case looksLikePod(last):
		return place{pod: last}, true
	default:
		return place{container: last}, true
	}
}

// cutBracket reads kubectl's "[pod/name/container] ", and "[pod] " or "[pod container] ".
func cutBracket(text []byte) (c cut, ok bool) {
	if text[0] != '[' {
		return c, false
	}
	rest, kubectl := bytes.CutPrefix(text[1:], []byte("pod/"))
	var names [3][]byte
	for i := range names {
		if names[i], rest = cutName(rest); names[i] == nil || len(rest) == 0 {
			break
		}
		if rest[0] == ']' {
			c.key, c.rest = text[:len(text)-len(rest)], bytes.TrimPrefix(rest[1:], []byte(" "))
			if kubectl && i == 1 {
				c.pod, c.container, c.sure = names[0], names[1], true
				return c, true
			}
			c.place, ok = placeOf(names[:i+1])
			return c, ok
		}
		if rest[0] != '/' && rest[0] != ' ' {
			break
		}
		rest = rest[1:]
	}
	return c, false
}

// cutCompose reads docker compose's "service-1  | ".
func cutCompose(text []byte) (c cut, ok bool) {
	name, rest := cutName(text)
	if name == nil || !bytes.HasPrefix(rest, []byte(" ")) {
		return c, false
	}
	if rest, ok = bytes.CutPrefix(bytes.TrimLeft(rest, " "), []byte("|")); !ok {
		return c, false
	}
	c.container, c.key, c.rest = name, text[:len(text)-len(rest)], bytes.TrimPrefix(rest, []byte(" "))
	c.sure = ascii.AllDigits(name[bytes.LastIndexAny(name, "-_")+1:])
	return c, true
}

// cutGrep reads "file:", "file:12:" and "12:", and "file.log-12-" on a line of context.
func cutGrep(text []byte) (c cut, ok bool) {
	if rest, numbered := cutLineNumber(text, ':'); numbered {
		// The hour of a time of day is no line number.
		isClock := len(rest) > 2 && ascii.AllDigits(rest[:2]) && rest[2] == ':'
		return cut{rest: rest, key: text[len(text)-len(rest)-1:][:1]}, !isClock
	}
	end := 0
	for end < min(len(text), source.MaxField) && (isPathByte(text[end]) || end == 1 && bytes.HasPrefix(text[1:], []byte(`:\`))) {
		end++
	}
	if at := bytes.Index(text[:end], []byte(".log-")); at > 0 {
		at += len(".log")
		rest, _ := cutLineNumber(text[at+1:], '-')
		if isRotated := end < len(text) && text[end] == ':' && ascii.AllDigits(text[at+1:end]); !isRotated {
			if logline.OpensDate(text[at+1:]) {
				rest = text[at+1:]
			}
			return cut{place: place{file: text[:at]}, key: text[:at], rest: rest}, true
		}
	}
	file := text[:end]
	if end == len(text) || text[end] != ':' || !bytes.ContainsAny(file, "./") || bytes.HasSuffix(file, []byte(".go")) {
		return c, false
	}
	rest, _ := cutLineNumber(text[end+1:], ':')
	return cut{place: place{file: file}, key: file, rest: rest}, true
}

func cutLineNumber(text []byte, separator byte) (rest []byte, ok bool) {
	if end := ascii.DigitsEnd(text, 0); end > 0 && end < len(text) && text[end] == separator {
		return text[end+1:], true
	}
	return text, false
}

func isPathByte(c byte) bool {
	return ascii.IsLetter(c) || ascii.IsDigit(c) || c >= 0x80 || c == '.' || c == '/' || c == '\\' || c == '-' || c == '_' || c == '~'
}

// cutMargin reads indentation, Markdown's quote, bullet and code marks, and a box's border.
func cutMargin(text []byte) (c cut, ok bool) {
	switch {
	case text[0] == ' ' || text[0] == '\t':
		// A frame keeps its indentation.
		c.rest = bytes.TrimLeft(text, " \t")
		return c, !record.IsFrame(c.rest)
	case text[0] == '>':
		c.rest = text
		for bytes.HasPrefix(c.rest, []byte(">")) {
			c.rest = bytes.TrimPrefix(c.rest[1:], []byte(" "))
		}
		c.key, c.wordless = text[:1], len(c.rest) > 0 && c.rest[0] == '{'
	case text[0] == '`':
		c.rest = bytes.Trim(text, "`")
	case bytes.HasPrefix(text, []byte("- ")), bytes.HasPrefix(text, []byte("* ")):
		c.rest = text[2:]
	case bytes.HasPrefix(text, []byte("│ ")):
		c.key, c.rest = text[:len("│")], bytes.TrimRight(text[len("│ "):], " │")
	default:
		return c, false
	}
	return c, true
}
