package mask

import "bytes"

// maxPeek is how much of a value is read to decide on it.
const maxPeek = 320

// link is the way in which a name is joined to its value.
type link uint8

const (
	// member is name=value or "name":value, and field a Go struct's Name:value.
	member link = iota
	field
	// colon is "name: value", which may be YAML or a wrapped error.
	colon
	// space is "name value", as in a sentence.
	space
)

// pair is a name that may stand for a secret, with the start of its value.
type pair struct {
	class class
	link  link
	// before is the text up to the name, and after what follows the value.
	before, name, value, after []byte
	quoted                     bool
}

// named hides the value after the name that ends at end, if that value is a secret.
func (s *scanner) named(class class, end int) {
	text, start := s.text, end
	for start > max(0, end-maxName) && isNameByte(text[start-1]) {
		start--
	}
	if start > 0 && text[start-1] == '\\' {
		start += escapeLength(text[start-1:end]) - 1
	}
	p := pair{class: class, before: text[:start], name: text[start:end]}
	if s.rejectedValue(end) || s.element(&p, end) || s.envVar(&p, end) {
		return
	}
	if is(p.name, "password") {
		s.sqlPassword(end)
	}
	from, found := p.readLink(text, end)
	if !found || from == len(text) {
		return
	}
	if p.link != space && s.compound(&p, from) {
		return
	}
	if class == secretData {
		if !endsWith(p.name, "keydata") { // A kubeconfig's client-key-data.
			return
		}
		p.class = token
	}
	peek := text[:min(len(text), from+maxPeek)]
	if class == key { // This name is common, so read less of its value.
		peek = text[:min(len(text), from+maxName)]
	}
	first, last := p.extent(peek, from)
	p.quoted, p.value, p.after = first > from, peek[first:last], peek[last:]
	if class == header && !p.quoted && p.link != space && s.headerValue(&p, first, last) {
		return
	}
	if p.isSecret() {
		s.hide(p.extent(text, from))
	}
}

// envVar hides the value in Go's print of an EnvVar, "{DB_PASSWORD x nil}", and reports whether there is one.
func (s *scanner) envVar(p *pair, end int) bool {
	if p.class < token || !p.follows("{") || s.text[end] != ' ' {
		return false
	}
	fields, _, _ := bytes.Cut(s.text[end:min(len(s.text), end+maxPeek)], []byte("}"))
	value, found := bytes.CutSuffix(fields, []byte(" nil"))
	if found {
		s.hide(end+1, end+len(value))
	}
	return found
}

// readLink sets p.link from the text after the name, and returns where the value begins.
func (p *pair) readLink(text []byte, end int) (from int, found bool) {
	at := end
	if next := nextArgument(text, end); hasPrefix(p.name, "--") && next > end && !isSpace(text[end]) {
		return next, true // "--password","x" in a list of arguments.
	}
	if quote := skip(text, end, isBackslash); quote < len(text) && isQuote(text[quote]) {
		at = quote + 1
	}
	sign := skip(text, at, isSpace)
	switch rest := text[sign:]; {
	case hasPrefix(rest, "=>"):
		return skip(text, sign+2, isSpace), true
	case hasPrefix(rest, "=") && sign > at:
		return skip(text, sign+1, isSpace), true
	case hasPrefix(rest, "="):
		return sign + 1, true
	case hasPrefix(rest, "%3D") || hasPrefix(rest, `\u003d`):
		return sign + escapeLength(rest), true
	case hasPrefix(rest, ":"):
		from = skip(text, sign+1, isSpace)
		if at > end {
			// In `get "db-password": timeout`, the quotes hold a name.
			value := skip(text, from, isBackslash)
			if from > sign+1 && value < len(text) && isAlphanumeric(text[value]) {
				p.link = colon
			}
			return from, true
		}
		if p.link = field; from > sign+1 {
			p.link = colon
		}
		// After a slash or a colon, the word ends an object's name, or is part of an ARN or of
		// a service account's user name.
		inPath := p.follows("/") || p.link == field && p.follows(":")
		return from, !inPath
	case sign > at && at == end:
		isFlag := hasPrefix(p.name, "--") || hasPrefix(p.name, "-") && p.class == password && p.follows(" ")
		if !isFlag || hasPrefix(rest, "-") {
			p.link = space
		} else {
			p.link = colon
		}
		return sign, true
	}
	return 0, false
}

func (p *pair) follows(sign string) bool { return bytes.HasSuffix(p.before, []byte(sign)) }

func (p *pair) inQuery() bool { return p.follows("?") || p.follows("&") || p.follows(`\u0026`) }

// headerValue hides "Token abc" and "a=b; c=d", which have a space in them.
func (s *scanner) headerValue(p *pair, first, last int) bool {
	for _, scheme := range [...]string{"bearer", "basic", "token", "digest", "negotiate", "apikey"} {
		if is(p.value, scheme) && hasPrefix(p.after, " ") && !isLower(p.name[0]) {
			_, end := p.extent(s.text, last+1)
			s.hide(last+1, end)
			return true
		}
	}
	if !endsWith(p.name, "cookie") || !bytes.Contains(p.value, []byte("=")) {
		return false
	}
	s.hide(first, skip(s.text, first, func(c byte) bool { return c >= ' ' && c != '"' && c != '\\' }))
	return true
}

func (p *pair) isSecret() bool {
	switch string(p.value) {
	case "", "*", "true", "false", "null", "nil", "<nil>", Placeholder:
		return false
	}
	random := isRandom(p.value)
	isName := isObjectName(p.value) && !random
	switch {
	case p.link == space && string(p.name) == "AUTH": // Redis
		return random
	case p.link == space:
		// Hide SQL's PASSWORD 'x', but not the name in `Password "x" not found`.
		return p.class == password && p.quoted && string(p.name) != "Password" ||
			p.class >= token && random && !isUpper(p.name[0]) && !bytes.Contains(p.value, []byte("/"))
	case is(p.name, "code"): // It is a function's key or an OAuth grant, or else an error's.
		return random && p.inQuery()
	case p.link == member && p.inQuery():
		return true
	case p.class == key:
		return random && (!isObjectName(p.value) || !bytes.ContainsAny(p.value, "/-."))
	case p.link == colon && !p.quoted && !random && p.continuesSentence():
		return false
	case p.class == short:
		return random || mayBePassword(p.value)
	case p.class == secret:
		return !isObjectName(p.value) || random && !bytes.ContainsAny(p.value, "/-.")
	case !isName:
		return true
	}
	// Loggers put an object under its kind, which may be ApiToken or Password.
	isKind := isUpper(p.name[0]) && len(p.name) > 1 && !bytes.ContainsAny(p.name, "-_") && !bytes.Equal(p.name, bytes.ToUpper(p.name)) &&
		!p.follows(";")
	if bytes.Count(p.value, []byte("/")) == 1 {
		return p.class == password && !isKind
	}
	return p.class != token || !isKind || p.link != member || string(p.name) == "Token"
}

// mayBePassword reports whether a value is not a word, a figure, an id or a path.
func mayBePassword(value []byte) bool {
	return len(value) >= 6 && !isDigit(value[0]) && bytes.ContainsAny(value, "0123456789!#$%*") &&
		(!isObjectName(value) || !bytes.ContainsAny(value, "/-.")) && value[0] != '/'
}

// continuesSentence reports whether the value is more of a sentence, as in "get token:
// connection refused", and not a secret, as in "token: hunter2".
func (p *pair) continuesSentence() bool {
	value, more := p.value, len(p.after) > 1 && p.after[0] == ' '
	switch {
	case value[len(value)-1] == ':' || value[0] == '/' || bytes.Contains(value, []byte("://")):
		return true
	case len(value) == 3 && skip(value, 0, isDigit) == 3:
		return true // An HTTP status.
	case p.name[0] == '-' && p.class == password && hasPrefix(p.after, " -"):
		return false // It stands between two flags.
	case more:
		// A word, or the resource in `secrets.v1.example "name" not found`.
		return isWord(value) || (isQuote(p.after[1]) || p.after[1] == '\\') && isObjectName(value) ||
			isUpper(value[0]) && skip(value, 0, func(c byte) bool { return isLower(c | 0x20) }) == len(value) &&
				(p.class != password || !isAlphanumeric(p.after[1]))
	}
	// A single last word is a value if the name begins its line, as in YAML.
	prefix := bytes.TrimRight(p.before[max(0, len(p.before)-maxName):], " \t")
	opensLine := len(prefix) == 0 || bytes.HasSuffix(prefix, []byte(`\n`)) || bytes.ContainsAny(prefix[len(prefix)-1:], "\n{,") || p.name[0] == '-' || is(p.name, "value") && p.follows("- ")
	return isWord(value) && !opensLine
}
