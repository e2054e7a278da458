// Package mask hides the credentials in a piece of text, and leaves the names that a
// diagnosis needs. It makes one pass, and allocates only where it hides something.
//
// To stay linear, a rule decides on a bounded stretch of text, and reads further only
// over what it then hides.
package mask

import "bytes"

// Placeholder stands where a secret was.
const Placeholder = "[masked]"

// Bytes returns text without its secrets, and text itself if it has none.
// Call it before cutting text to length: half a secret may not be recognised.
func Bytes(text []byte) []byte {
	if isKeyLine(text) {
		return []byte(Placeholder)
	}
	s := scanner{text: text}
	for at := 0; at < len(text); {
		at = max(s.step(at), s.done)
	}
	if s.out == nil {
		return text
	}
	return append(s.out, text[s.done:]...)
}

// String is [Bytes] for a string.
func String(text string) string { return string(Bytes([]byte(text))) }

type scanner struct {
	text []byte
	// out is the result for text[:done].
	out  []byte
	done int
	// namesSecret caches whether the text mentions a Secret. It is valid once searched is
	// true.
	searched, namesSecret bool
}

func (s *scanner) hide(from, to int) {
	if from = max(from, s.done); from < to {
		s.out = append(append(s.out, s.text[s.done:from]...), Placeholder...)
		s.done = to
	}
}

// step applies the rules to the word or the punctuation at a position, and returns its end.
func (s *scanner) step(at int) int {
	text := s.text
	switch c := text[at]; {
	case isAlphanumeric(c):
		end := at + 1
		for end < len(text) && isAlphanumeric(text[end]) {
			end++
		}
		if !s.knownKey(at) && end < len(text) {
			s.afterWord(at, end)
		}
		return end
	case c == '\\' || c == '%':
		return at + escapeLength(text[at:])
	case c == '@':
		s.dataSourceName(at)
		if at > s.done {
			s.login(at)
		}
	case c == ':' && hasPrefix(text[at:], ": "):
		s.rejectedValue(at)
	case c == '-' && at > 0 && (text[at-1] == ' ' || isQuote(text[at-1])):
		s.flag(at)
	}
	return at + 1
}

func (s *scanner) afterWord(start, end int) {
	if start > 0 && s.text[start-1] == '/' {
		if s.webhook(start, end); s.done > start {
			return
		}
	}
	switch word, rest := s.text[start:end], s.text[end:]; {
	case hasPrefix(rest, "://"):
		s.userinfo(end + len("://"))
	case hasPrefix(rest, `:\/\/`):
		s.userinfo(end + len(`:\/\/`))
	case string(word) == "BEGIN" && bytes.HasSuffix(s.text[:start], []byte("-----")):
		s.pem(end)
	case is(word, "bearer") || is(word, "basic"):
		s.afterScheme(end)
	case is(word, "identified"):
		s.identifiedBy(start, end)
	case rest[0] != '-' && rest[0] != '_' && rest[0] != '.':
		if class := s.classAt(start, end); class != harmless {
			s.named(class, end)
		}
	}
}

// escapeLength returns the length of an escape such as `\n`, `\u0026` or `%3D`, so that its
// letters are not read as part of the next word.
func escapeLength(text []byte) int {
	switch {
	case len(text) >= 3 && text[0] == '%' && isDigit(text[1]) && isAlphanumeric(text[2]):
		return 3
	case len(text) >= 6 && hasPrefix(text, `\u00`):
		return 6
	case hasPrefix(text, `\n`) || hasPrefix(text, `\r`) || hasPrefix(text, `\t`):
		return 2
	}
	return 1
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// is reports whether word equals a lower-case string, ignoring case.
func is(word []byte, lower string) bool {
	return len(word) == len(lower) && word[0]|0x20 == lower[0] && bytes.EqualFold(word, []byte(lower))
}

// skip returns the first position from at onwards whose byte does not satisfy kind.
func skip(text []byte, at int, kind func(byte) bool) int {
	for at < len(text) && kind(text[at]) {
		at++
	}
	return at
}

func isUpper(c byte) bool        { return c-'A' < 26 }
func isLower(c byte) bool        { return c-'a' < 26 }
func isDigit(c byte) bool        { return c-'0' < 10 }
func isAlphanumeric(c byte) bool { return isLower(c|0x20) || isDigit(c) }
func isNameByte(c byte) bool     { return isAlphanumeric(c) || c == '-' || c == '_' || c == '.' }
func isBase64(c byte) bool       { return isAlphanumeric(c) || c == '+' || c == '/' || c == '=' }
func isTokenByte(c byte) bool    { return isNameByte(c) || isBase64(c) || c == '~' || c == '%' }
func isQuote(c byte) bool        { return c == '"' || c == '\'' || c == '`' }
func isSpace(c byte) bool        { return c == ' ' || c == '\t' }
func isBackslash(c byte) bool    { return c == '\\' }
