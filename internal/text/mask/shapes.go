package mask

import "bytes"

// issuerPrefix returns the well-known prefix of an API key that text begins with, or "".
func issuerPrefix(text []byte) string {
	oneOf := func(prefixes ...string) string {
		for _, prefix := range prefixes {
			if text[1] == prefix[1] && hasPrefix(text, prefix) {
				return prefix
			}
		}
		return ""
	}
	switch text[0] {
	case 'A':
		return oneOf("AKIA", "ASIA", "AIza", "AGE-SECRET-KEY-") // AWS, Google, age
	case 'G':
		return oneOf("GOCSPX-")
	case 'L':
		return oneOf("LS0tLS1CRUdJTi") // PEM in base64
	case 'S':
		return oneOf("SG.")
	case 'd':
		return oneOf("dop_v1_", "dckr_pat_")
	case 'e':
		return oneOf("eyJ") // JSON in base64: a JWT or a Docker config
	case 'g':
		return oneOf("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glrt-", "glsa_", "glc_")
	case 'h':
		return oneOf("hvs.", "hvb.", "hvr.", "hf_")
	case 'n':
		return oneOf("npm_")
	case 'p':
		return oneOf("pypi-AgE")
	case 'r':
		return oneOf("rk_live_")
	case 's':
		return oneOf("s.", "sk-", "sk_live_", "sk_test_", "sha256~")
	case 'x':
		return oneOf("xoxa-", "xoxb-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-")
	case 'y':
		return oneOf("ya29.")
	}
	return ""
}

// minRandom is the shortest text that may be hidden only because it looks random.
const minRandom = 16

// knownKey hides an API key that has a well-known prefix, and reports whether it did.
func (s *scanner) knownKey(at int) bool {
	text := s.text[at:]
	if len(text) < minRandom {
		return false
	}
	if hook := "hooks.slack.com/services/"; hasPrefix(text, hook) {
		s.hide(at+len(hook), skip(s.text, at, isTokenByte))
		return true
	}
	prefix := issuerPrefix(text)
	if prefix == "" {
		return false
	}
	key := text[:skip(text[:min(len(text), maxName)], len(prefix), isNameByte)]
	// A short prefix may also open an object's name or a Go selector.
	if len(key) < minRandom || len(prefix) <= 3 && prefix != "eyJ" && (!isRandom(key) || isObjectName(key)) {
		return false
	}
	s.hide(at, skip(s.text, at, isTokenByte))
	return true
}

// afterScheme hides the credential after "Bearer" or "Basic". It leaves an ordinary word.
func (s *scanner) afterScheme(end int) {
	from := end + 1
	if hasPrefix(s.text[end:], "%20") {
		from = end + len("%20")
	} else if s.text[end] != ' ' {
		return
	}
	peek := s.text[:min(len(s.text), from+maxPeek)]
	value := peek[from:skip(peek, from, isTokenByte)]
	if name, rest, _ := bytes.Cut(value, []byte("=")); isWord(name) && (len(rest) > 1 || len(name) < minRandom) {
		return // It is a word, or the realm="…" of a challenge.
	}
	if len(value) >= 6 {
		s.hide(from, skip(s.text, from, isTokenByte))
	}
}

// userinfo hides a URL's user and password. The user may itself be a token.
func (s *scanner) userinfo(from int) {
	last, colon := -1, -1
	for at := from; at < len(s.text); at++ {
		c := s.text[at]
		if c <= ' ' || c == '"' || hasPrefix(s.text[at:], "://") || hasPrefix(s.text[at:], `:\/\/`) {
			break
		}
		if c == '/' || c == '?' || c == '#' || c == ',' {
			// A password may hold these unescaped. A port may not.
			if last >= 0 || colon < 0 || s.text[from] == '[' || skip(s.text[:min(at, colon+7)], colon+1, isDigit) == at {
				break
			}
		}
		if c == ':' && colon < 0 {
			colon = at
		}
		if c == '@' && !hasPrefix(s.text[at:], "@sha256:") {
			last = at
		}
	}
	if last > from && string(s.text[from:last]) != "git" {
		s.hide(from, last)
	}
}

// dataSourceName hides the password in MySQL's "user:password@tcp(host)/db".
func (s *scanner) dataSourceName(at int) {
	if !hasPrefix(s.text[at:], "@tcp(") && !hasPrefix(s.text[at:], "@unix(") {
		return
	}
	from := max(s.done, at-maxPeek)
	from += bytes.LastIndexAny(s.text[from:at], " \t\n\"") + 1
	if colon := bytes.IndexByte(s.text[from:at], ':'); colon >= 0 {
		s.hide(from+colon+1, at)
	}
}

// pem hides a block's body, up to the end of the text if the block was cut off.
func (s *scanner) pem(from int) {
	label := bytes.Index(s.text[from:min(len(s.text), from+maxName)], []byte("-----"))
	if label < 0 {
		return
	}
	from += label + len("-----")
	to := skip(s.text, from, func(c byte) bool { return c != '"' && c != '-' })
	for to < len(s.text) && s.text[to] == '-' && !hasPrefix(s.text[to:], "-----END") {
		to = skip(s.text, to+1, func(c byte) bool { return c != '"' && c != '-' })
	}
	s.hide(from, to)
}

// isKeyLine reports whether text is one line of a PEM block's body, which may arrive as a
// record of its own.
func isKeyLine(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) >= 60 && skip(text, 0, isBase64) == len(text) && isRandom(text) &&
		!bytes.Equal(text, bytes.ToLower(text))
}

// isRandom reports whether text has a long run that mixes letters and digits, or that
// changes case more often than camel case does.
func isRandom(text []byte) bool {
	var length, digits, caseChanges int
	for i, c := range text {
		if !isAlphanumeric(c) && c != '+' {
			length, digits, caseChanges = 0, 0, 0
			continue
		}
		length++
		if isDigit(c) {
			digits++
		} else if isUpper(c) && length > 1 && isLower(text[i-1]) {
			caseChanges++
		}
		if length >= minRandom && (digits > 1 && digits < length || caseChanges*4 > length) {
			return true
		}
	}
	return false
}

// isWord reports whether text could be a word in a sentence, or the name of a resource.
func isWord(text []byte) bool {
	for i, c := range text {
		if !isLower(c) && c != '-' && c != '.' && c != '\'' && c != '/' && (!isUpper(c) || i > 0 && len(text) > 4) {
			return false
		}
	}
	return true
}

// isObjectName reports whether text is written as a name, or a path of names, would be.
func isObjectName(text []byte) bool {
	return skip(text, 0, func(c byte) bool { return isLower(c) || isDigit(c) || c == '-' || c == '.' || c == '/' }) == len(text)
}
