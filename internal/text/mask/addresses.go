package mask

import "bytes"

// login hides the password before the "@" of a connection string that is no URL: Oracle's
// "app/x@db", and "app:x@db:5432".
func (s *scanner) login(at int) {
	from := max(s.done, at-2*maxName)
	from += bytes.LastIndexAny(s.text[from:at], " \t\n\"'=(") + 1
	word, host := s.text[from:at], s.text[at+1:min(len(s.text), at+2*maxName)]
	if hasPrefix(host, "sha256:") {
		return
	}
	if slash := bytes.IndexByte(word, '/'); slash > 0 {
		if rest := word[slash+1:]; bytes.Contains(word[:slash], []byte("oracle:")) ||
			bytes.IndexByte(rest, '/') < 0 && (isRandom(rest) && !isObjectName(rest) || s.recalls(from, "sqlplus ", "expdp ", "impdp ")) {
			s.hide(from+slash+1, at)
		}
		return
	}
	// A Kubernetes user's "oidc:ann@example.com" has no port.
	port := skip(host, 0, isNameByte) + 1
	end := skip(host, port, isDigit)
	hasPort := port < len(host) && host[port-1] == ':' && end > port && end <= port+5 && (end == len(host) || !isAlphanumeric(host[end]))
	if colon := bytes.IndexByte(word, ':'); colon > 0 && (hasPort || hasPrefix(host, "(") || isRandom(word[colon:]) && !isObjectName(word[colon+1:])) {
		s.hide(from+colon+1, at)
	}
}

// webhook hides the path after a segment such as "/hooks/", if it holds a token: whoever has such
// a URL may post to it. The path of an admission webhook holds only words.
func (s *scanner) webhook(start, end int) {
	from := end + 1
	switch word := s.text[start:end]; {
	case hasPrefix(word, "bot") && bytes.HasSuffix(s.text[:start], []byte("telegram.org/")):
		if s.text[end] == ':' {
			s.hide(start+len("bot"), skip(s.text, from, isNameByte))
		}
		return
	case s.text[end] != '/':
		return
	case is(word, "hook"), is(word, "hooks"), is(word, "webhook"), is(word, "webhooks"), is(word, "webhookb2"), is(word, "integration"):
	case bytes.HasSuffix(s.text[:start], []byte("hooks.slack.com/")) && !is(word, "services"):
	default:
		return
	}
	inPath := func(c byte) bool { return isTokenByte(c) || c == '@' }
	path := s.text[from:skip(s.text[:min(len(s.text), from+maxPeek)], from, inPath)]
	url := s.text[max(0, start-2*maxName):start]
	url = url[bytes.LastIndexAny(url, " \t\n\"")+1:]
	// "/apis/…/webhooks/name" is an object.
	if bytes.Contains(url, []byte("://")) && !bytes.Contains(url, []byte("/apis/")) && (isRandom(path) || hasUUID(path)) {
		s.hide(from, skip(s.text, from, inPath))
	}
}

func hasUUID(path []byte) bool {
	for segment := range bytes.SplitSeq(path, []byte("/")) {
		if len(segment) == 36 && len(bytes.Trim(segment, "0123456789abcdef-")) == 0 {
			return true
		}
	}
	return false
}
