package mask

import "bytes"

// passwordFlag returns the programs for which a one-letter flag gives a password: those that
// take it as the next argument, and those that take it joined to the flag.
func passwordFlag(letter byte) (apart, joined []string) {
	switch letter {
	case 'p':
		return []string{"sshpass ", " login ", "mongo ", "mongosh ", "mongodump ", "mongorestore ", "cqlsh ", "cypher-shell ", "influx "},
			[]string{"mysql", "mariadb", "sshpass "}
	case 'P':
		return []string{"sqlcmd ", "ipmitool "}, []string{"sqlcmd "}
	case 'a':
		return []string{"redis-cli ", "valkey-cli ", "keydb-cli "}, nil
	case 'w':
		return []string{"ldapsearch ", "ldapadd ", "ldapmodify ", "ldapdelete ", "ldapwhoami "}, nil
	}
	return nil, nil
}

// flag hides the password after the flag that begins at a position, as in "mysql -px" and
// "curl -u app:x". Flags that are named for a secret are left to [scanner.named].
func (s *scanner) flag(at int) {
	text := s.text[at:]
	if len(text) < 4 {
		return
	}
	for _, name := range [...]string{"-u", "-U", "--user", "--proxy-user", "--creds", "--src-creds", "--dest-creds"} {
		if hasPrefix(text, name) && s.userAndPassword(at, at+len(name)) {
			return
		}
	}
	apart, joined := passwordFlag(text[1])
	if from := nextArgument(s.text, at+2); from > at+2 {
		if apart != nil && from < len(s.text) && s.text[from] != '-' && s.runs(at, apart) {
			s.hideValue(from)
		}
	} else if joined != nil && text[2] != '"' && text[2] != '\\' && s.runs(at, joined) {
		s.hideValue(at + 2)
	}
}

// runs reports whether one of the programs is named shortly before a position, in a command
// line or in a list of arguments.
func (s *scanner) runs(at int, programs []string) bool {
	before := s.text[max(0, at-maxPeek):at]
	for _, program := range programs {
		name, whole := bytes.CutSuffix([]byte(program), []byte(" "))
		if i := bytes.LastIndex(before, name); i >= 0 && (!whole || nextArgument(before, i+len(name)) > i+len(name)) {
			return true
		}
	}
	return false
}

// nextArgument returns where the argument after the one that ends at end begins, or else end.
// Arguments are apart by a space, or by `","` in a list, whose opening quote it leaves.
func nextArgument(text []byte, end int) int {
	if quote := skip(text, end, isBackslash); quote+1 < len(text) && isQuote(text[quote]) && text[quote+1] == ',' {
		next := skip(text, quote+2, isSpace)
		if opening := skip(text, next, isBackslash); opening+1 < len(text) && isQuote(text[opening]) && text[opening+1] != '-' {
			return next
		}
		return end
	}
	return skip(text, end, isSpace)
}

// userAndPassword hides the password in the "app:x" after a flag.
func (s *scanner) userAndPassword(start, end int) bool {
	from := nextArgument(s.text, end)
	if from == end && hasPrefix(s.text[end:], "=") {
		from++
	}
	p := pair{class: password}
	peek := s.text[:min(len(s.text), from+maxPeek)]
	first, last := p.extent(peek, from)
	user, rest, _ := bytes.Cut(peek[first:last], []byte(":"))
	// These are a URL, a container's "1000:1000" and a Kubernetes user.
	if len(rest) == 0 || hasPrefix(rest, "//") || skip(rest, 0, isDigit) == len(rest) || is(user, "system") || bytes.Equal(user, rest) {
		return false
	}
	if hasPrefix(rest, Placeholder[:len(Placeholder)-1]) || from == end && !s.recalls(start, "curl") {
		return false
	}
	_, last = p.extent(s.text, from)
	s.hide(first+len(user)+1, last)
	return true
}
