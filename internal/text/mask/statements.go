package mask

import "bytes"

// This file holds the secrets that no name stands directly before: those in validation
// errors, SQL and XML.

// rejectedValue hides the value in the API server's `spec.password: Invalid value: "x"`.
// The field's path ends at end. It reports whether the value was a secret.
func (s *scanner) rejectedValue(end int) bool {
	from := end
	for _, words := range [...]string{": Invalid value: ", ": Unsupported value: ", ": Duplicate value: "} {
		if hasPrefix(s.text[end:], words) {
			from += len(words)
		}
	}
	if from == end || from == len(s.text) {
		return false
	}
	path := s.text[max(0, end-2*maxName):end]
	path = path[bytes.LastIndexAny(path, " \t\n\"")+1:]
	path = bytes.TrimSuffix(bytes.TrimSuffix(bytes.TrimLeft(path, "["), []byte("]")), []byte(".value"))
	name := path[bytes.LastIndexAny(path, ".[")+1:]
	p := pair{class: classOf(name, len(name))}
	parent, entry, _ := bytes.Cut(bytes.Replace(path, []byte("."), []byte("["), 1), []byte("["))
	if is(parent, "data") || is(parent, "stringdata") {
		p.class = password
	} else if bytes.Contains(path, []byte("env[")) {
		p.class = max(p.class, secret)
	}
	peek := s.text[:min(len(s.text), from+maxPeek)]
	first, last := p.extent(peek, from)
	switch value := peek[first:last]; {
	case p.class >= token && hasPrefix(value, "[]byte{"):
		s.hide(from, closingBracket(s.text, from+len("[]byte")))
		return true
	case first == from || len(value) == 0 || p.class < token && (p.class < secret || !isRandom(value)):
		return false
	case string(value) == "string" || string(value) == "object" || bytes.Equal(value, entry):
		return false // A validation rule gives only the type, and a badly spelled key is its own value.
	}
	s.hide(p.extent(s.text, from))
	return true
}

// identifiedBy hides the password in SQL's "IDENTIFIED [WITH plugin] BY 'x'".
func (s *scanner) identifiedBy(start, end int) {
	if s.text[start+1] != 'D' && !s.recalls(start, "create user", "alter user", "grant ") {
		return // It is a word in a sentence.
	}
	at := end
	for range len([...]string{"WITH", "plugin", "BY"}) {
		from := skip(s.text, at, isSpace)
		at = skip(s.text[:min(len(s.text), from+maxName)], from, func(c byte) bool { return c > ' ' })
		if word := s.text[from:at]; is(word, "by") || is(word, "as") || is(word, "using") {
			if from = skip(s.text, at, isSpace); !hasPrefix(s.text[from:], "PASSWORD") && !hasPrefix(s.text[from:], "RANDOM ") {
				s.hideValue(from)
			}
			return
		}
	}
}

// sqlPassword hides the password in "PASSWORD('x')" and "SET PASSWORD FOR app = 'x'".
func (s *scanner) sqlPassword(end int) {
	rest := s.text[end:min(len(s.text), end+2*maxName)]
	if hasPrefix(rest, "('") {
		s.hideValue(end + 1)
	} else if at := bytes.Index(rest, []byte("= '")); at > 0 && (hasPrefix(rest, " FOR ") || hasPrefix(rest, " for '")) {
		s.hideValue(end + at + len("= "))
	}
}

// hideValue hides the word or the quoted string that begins at from.
func (s *scanner) hideValue(from int) {
	p := pair{class: password}
	s.hide(p.extent(s.text, from))
}

// recalls reports whether one of some lower-case words stands shortly before a position.
func (s *scanner) recalls(at int, words ...string) bool {
	var buffer [maxPeek]byte
	before := buffer[:copy(buffer[:], s.text[max(0, at-maxPeek):at])]
	for i, c := range before {
		if isUpper(c) {
			before[i] = c | 0x20
		}
	}
	for _, word := range words {
		if bytes.Contains(before, []byte(word)) {
			return true
		}
	}
	return false
}

// element hides the text in <password>x</password>, <entry key="password">x</entry> and
// <name>password</name><value>x</value>. It reports whether it did.
func (s *scanner) element(p *pair, end int) bool {
	if quote := skip(s.text, end, isBackslash); quote < len(s.text) && isQuote(s.text[quote]) {
		end = quote + 1
	}
	if slash := end + angle(s.text[end:], '<'); slash > end && hasPrefix(s.text[slash:], "/name") {
		value := bytes.Index(s.text[slash:min(len(s.text), slash+maxName)], []byte("value"))
		if value < 0 {
			return false
		}
		end = slash + value + len("value")
	}
	if (p.follows("<") || p.follows(":")) && p.class >= token && hasPrefix(s.text[end:], " ") && s.recalls(end, "<") {
		// Attributes may follow the name.
		tag := s.text[end:min(len(s.text), end+maxPeek)]
		if closing := bytes.IndexByte(tag, '>'); closing > 0 && isQuote(tag[closing-1]) {
			end += closing
		}
	}
	from := end + angle(s.text[end:], '>')
	if from == end || p.follows("/") {
		return false
	}
	if open := from + angle(s.text[from:], '<'); open > from && hasPrefix(s.text[open:], "![CDATA[") {
		from = open + len("![CDATA[")
	}
	to, limit := from, min(len(s.text), from+maxElement)
	for to < limit && angle(s.text[to:], '<') == 0 && !hasPrefix(s.text[to:], "]]") {
		to++
	}
	value := s.text[from:to]
	closed := hasPrefix(s.text[to+angle(s.text[to:], '<'):], "/") || hasPrefix(s.text[to:], "]]")
	if closed && !hasPrefix(value, Placeholder[:len(Placeholder)-1]) && (p.class >= token || p.class >= short && !isObjectName(value) || isRandom(value)) {
		s.hide(from, to)
	}
	return s.done > from
}

// maxElement is how far the end of an XML element is looked for.
const maxElement = 4096

// angle returns the length of the angle bracket that text opens with. Go's JSON escapes them.
func angle(text []byte, bracket byte) int {
	if len(text) > 0 && text[0] == bracket {
		return 1
	}
	escape := "u003c"
	if bracket == '>' {
		escape = "u003e"
	}
	if n := skip(text[:min(len(text), 16)], 0, isBackslash); n > 0 && hasPrefix(text[n:], escape) {
		return n + len(escape)
	}
	return 0
}
