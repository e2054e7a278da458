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

// cutName splits off the name of a pod, namespace or container. The name is nil if there is none.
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

// looksLikePod reports whether name ends as a workload's pods do, in an ordinal or a random
// suffix. Kubernetes' suffixes have no vowels, but one after a hash is accepted anyway.
func looksLikePod(name []byte) bool {
	dash := bytes.LastIndexByte(name, '-')
	if dash <= 0 {
		return false
	}
	suffix, hash := name[dash+1:], name[bytes.LastIndexByte(name[:dash], '-')+1:dash]
	return ascii.AllDigits(suffix) || len(suffix) >= 5 && !bytes.ContainsAny(suffix, "aeiouy._") ||
		len(suffix) == 5 && len(hash) >= 8 && bytes.ContainsAny(hash, "0123456789")
}

// matchNames reads stern's "[namespace] pod container ", or a pod or container alone.
func matchNames(count int) matcher {
	return func(text []byte) (m match, ok bool) {
		var names [3][]byte
		m.rest = text
		for i := range count {
			if names[i], m.rest = cutName(m.rest); names[i] == nil || len(m.rest) > 0 && m.rest[0] != ' ' && m.rest[0] != '\t' {
				return m, false
			}
			m.key = text[:len(text)-len(m.rest)]
			m.rest = m.rest[min(1, len(m.rest)):]
		}
		m.location, ok = locationOf(names[:count])
		return m, ok
	}
}

// locationOf works out which name is the namespace, the pod and the container. It refuses several
// words with no dash where the pod would be, which are likely to be prose.
func locationOf(names [][]byte) (_ location, ok bool) {
	switch last := names[len(names)-1]; {
	case len(names) == 3:
		return location{namespace: names[0], pod: names[1], container: last}, bytes.IndexByte(names[1], '-') > 0
	case len(names) == 2 && looksLikePod(last) && !looksLikePod(names[0]):
		return location{namespace: names[0], pod: last}, true
	case len(names) == 2:
		return location{pod: names[0], container: last}, bytes.IndexByte(names[0], '-') > 0
	case looksLikePod(last):
		return location{pod: last}, true
	default:
		return location{container: last}, true
	}
}

// matchBracket reads kubectl's "[pod/name/container] ", and "[pod] " or "[pod container] ".
func matchBracket(text []byte) (m match, ok bool) {
	if text[0] != '[' {
		return m, false
	}
	rest, kubectl := bytes.CutPrefix(text[1:], []byte("pod/"))
	var names [3][]byte
	for i := range names {
		if names[i], rest = cutName(rest); names[i] == nil || len(rest) == 0 {
			break
		}
		if rest[0] == ']' {
			m.key, m.rest = text[:len(text)-len(rest)], bytes.TrimPrefix(rest[1:], []byte(" "))
			if kubectl && i == 1 {
				m.pod, m.container, m.certain = names[0], names[1], true
				return m, true
			}
			m.location, ok = locationOf(names[:i+1])
			return m, ok
		}
		if rest[0] != '/' && rest[0] != ' ' {
			break
		}
		rest = rest[1:]
	}
	return m, false
}

// matchCompose reads docker compose's "service-1  | ".
func matchCompose(text []byte) (m match, ok bool) {
	name, rest := cutName(text)
	if name == nil || !bytes.HasPrefix(rest, []byte(" ")) {
		return m, false
	}
	if rest, ok = bytes.CutPrefix(bytes.TrimLeft(rest, " "), []byte("|")); !ok {
		return m, false
	}
	m.container, m.key, m.rest = name, text[:len(text)-len(rest)], bytes.TrimPrefix(rest, []byte(" "))
	m.certain = ascii.AllDigits(name[bytes.LastIndexAny(name, "-_")+1:])
	return m, true
}

// matchGrep reads "file:", "file:12:" and "12:", and "file.log-12-" on a line of context.
func matchGrep(text []byte) (m match, ok bool) {
	if rest, numbered := cutLineNumber(text, ':'); numbered {
		// The hour of a time of day is no line number.
		isClock := len(rest) > 2 && ascii.AllDigits(rest[:2]) && rest[2] == ':'
		return match{rest: rest, key: text[len(text)-len(rest)-1:][:1]}, !isClock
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
			return match{location: location{file: text[:at]}, key: text[:at], rest: rest}, true
		}
	}
	file := text[:end]
	if end == len(text) || text[end] != ':' || !bytes.ContainsAny(file, "./") || bytes.HasSuffix(file, []byte(".go")) {
		return m, false
	}
	rest, _ := cutLineNumber(text[end+1:], ':')
	return match{location: location{file: file}, key: file, rest: rest}, true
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

// matchMargin reads indentation, Markdown's quote, bullet and code marks, and a box's border.
func matchMargin(text []byte) (m match, ok bool) {
	switch {
	case text[0] == ' ' || text[0] == '\t':
		// A frame keeps its indentation.
		m.rest = bytes.TrimLeft(text, " \t")
		return m, !record.IsFrame(m.rest)
	case text[0] == '>':
		m.rest = text
		for bytes.HasPrefix(m.rest, []byte(">")) {
			m.rest = bytes.TrimPrefix(m.rest[1:], []byte(" "))
		}
		m.key, m.hasNoWords = text[:1], len(m.rest) > 0 && m.rest[0] == '{'
	case text[0] == '`':
		m.rest = bytes.Trim(text, "`")
	case bytes.HasPrefix(text, []byte("- ")), bytes.HasPrefix(text, []byte("* ")):
		m.rest = text[2:]
	case bytes.HasPrefix(text, []byte("│ ")):
		m.key, m.rest = text[:len("│")], bytes.TrimRight(text[len("│ "):], " │")
	default:
		return m, false
	}
	return m, true
}
