package mask

import "bytes"

// extent returns the bounds of the value that begins at from, without its quotes.
func (p *pair) extent(text []byte, from int) (first, last int) {
	if quote := skip(text, from, isBackslash); quote < len(text) && isQuote(text[quote]) {
		// In "flag --password=", the quote closes the string around it.
		if next := text[quote+1:]; len(next) == 0 || hasPrefix(next, `,"`) || hasPrefix(next, `, "`) || string(next) == "}" {
			return from, from
		}
		last, next := closingQuote(text, quote+1, text[quote], quote-from)
		for hasPrefix(text[last:], "''") { // SQL doubles a quote within a string.
			last, next = closingQuote(text, next+1, '\'', 0)
		}
		return quote + 1, last
	}
	if hasPrefix(text[from:], Placeholder) {
		return from, from + len(Placeholder)
	}
	inQuery := p.inQuery() || p.follows("%3F")
	for last = from; last < len(text); last++ {
		c, rest := text[last], text[last+1:]
		if isAlphanumeric(c) || c == '=' {
			continue
		}
		if c <= ' ' || c == '"' || c == '&' && inQuery {
			break
		}
		if c == '\\' && (len(rest) == 0 || bytes.IndexByte([]byte(`\"nrt`), rest[0]) >= 0 || inQuery) {
			break
		}
		// Punctuation may be part of a password, so it ends a value only before a space or
		// another field.
		if bytes.IndexByte([]byte(",;)]}'"), c) >= 0 && (len(rest) == 0 || !isAlphanumeric(rest[0]) && p.class != password ||
			rest[0] <= ' ' || rest[0] == '"' || opensField(rest)) {
			break
		}
	}
	return from, last
}

func opensField(text []byte) bool {
	end := skip(text[:min(len(text), maxName)], 0, isNameByte)
	return end > 0 && end < len(text) && (text[end] == '=' || text[end] == ':')
}

// closingQuote finds the end of a string that opened with a quote behind depth backslashes.
// Each round of escaping doubles the backslashes before a quote, and adds one.
func closingQuote(text []byte, from int, quote byte, depth int) (last, next int) {
	backslashes := 0
	for at := from; at < len(text); at++ {
		switch c := text[at]; {
		case c == '\\':
			backslashes++
			continue
		case c == quote && backslashes < depth: // The string around it ends first.
			return at - backslashes, at
		case c == quote && backslashes%(2*depth+2) == depth:
			return at - depth, at + 1
		}
		backslashes = 0
	}
	return len(text), len(text)
}

// compound reports whether the value is a list, a map, a struct or a YAML block, and hides it
// if it is secret as a whole. Otherwise its content is scanned like any other text.
func (s *scanner) compound(p *pair, from int) bool {
	rest := s.text[from:]
	if hasPrefix(rest, Placeholder) {
		return true
	}
	if rest[0] == '{' && p.class == password && p.follows(";") { // ODBC quotes with braces, and doubles a closing one.
		to := from
		for to < len(s.text) && (s.text[to] != '}' || hasPrefix(s.text[to:], "}}")) {
			if to++; s.text[to-1] == '}' {
				to++
			}
		}
		s.hide(from+1, to)
		return true
	}
	block := skip(s.text, from, func(c byte) bool { return c == '|' || c == '>' || c == '-' })
	if lineBreak(s.text[block:]) > 0 {
		if p.class == secretData && s.holdsSecretData(p) || p.class >= token && block > from {
			s.yamlBlock(p, block)
		}
		return true
	}
	opening := -1
	for _, prefix := range [...]string{"map[string][]byte{", "map[string][]uint8{", "map[string]string{", "[]byte{", "[]uint8{", "[]string{", "map[", "[", "{"} {
		if hasPrefix(rest, prefix) {
			opening = len(prefix) - 1
			break
		}
	}
	if opening < 0 {
		// A pointer to a struct, such as &SecretKeySelector{…}.
		name := skip(rest[:min(len(rest), maxName)], 1, isNameByte)
		return rest[0] == '&' && hasPrefix(rest[name:], "{")
	}
	isList := rest[0] == '[' && !hasPrefix(rest, "[{")
	if p.class == secretData && s.holdsSecretData(p) || p.class >= token && isList {
		s.hide(from, closingBracket(s.text, from+opening))
	}
	return true
}

// holdsSecretData reports whether the value is a Secret's data. A plain "data" key counts only
// if the text mentions a Secret, because some loggers put all their fields under it.
func (s *scanner) holdsSecretData(p *pair) bool {
	if string(p.name) != "data" {
		return true
	}
	if !s.searched {
		s.searched, s.namesSecret = true, bytes.Contains(s.text, []byte("ecret")) || bytes.Contains(s.text, []byte("Opaque"))
	}
	return s.namesSecret
}

// closingBracket returns the end of the group that opens at from, or of the text.
func closingBracket(text []byte, from int) int {
	open := 0
	for at := from; at < len(text); {
		switch text[at] {
		case '{', '[':
			open++
		case '}', ']':
			if open--; open == 0 {
				return at + 1
			}
		case '\\', '"':
			quote := skip(text, at, isBackslash)
			if quote < len(text) && text[quote] == '"' {
				_, quote = closingQuote(text, quote+1, '"', quote-at)
			}
			at = quote
			continue
		}
		at++
	}
	return len(text)
}

// lineBreak returns the length of the line break that text opens with, escaped or not.
func lineBreak(text []byte) int {
	if hasPrefix(text, "\n") {
		return 1
	}
	if n := skip(text[:min(len(text), 8)], 0, isBackslash); n > 0 && hasPrefix(text[n:], "n") {
		return n + 1
	}
	return 0
}

// yamlBlock hides the lines after from that are indented further than the name.
func (s *scanner) yamlBlock(p *pair, from int) {
	text, to := s.text, from
	indent := len(p.before) - len(bytes.TrimRight(p.before, " "))
	for to < len(text) {
		line := to + lineBreak(text[to:])
		if skip(text, line, isSpace)-line <= indent {
			break
		}
		for to = line; to < len(text) && lineBreak(text[to:]) == 0; {
			to++
		}
	}
	s.hide(from, to)
}
