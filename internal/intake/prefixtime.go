package intake

import (
	"bytes"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// longestDate is the most that stands before the time of day, as in "Wednesday, September 24, 2025 @ ".
	longestDate = 36
	sternShort  = "01-02 15:04:05"
)

// cutTime reads the time that kubectl, stern, a CI runner or a log viewer put first.
func cutTime(text []byte) (c cut, ok bool) {
	end := timeEnd(text)
	if end == 0 {
		// Grafana's download opens with milliseconds since 1970.
		const digits = 13
		if digitsEnd(text, 0) != digits || len(text) == digits || text[digits] != '\t' {
			return c, false
		}
		return cut{rest: text[digits+1:]}, true
	}
	stamp, rest := bytes.Trim(text[:end], "[]"), text[end:]
	spaced := len(rest) == 0 || rest[0] == ' '
	if c.rest = rest[min(1, len(rest)):]; !spaced && rest[0] != '\t' {
		c.rest = rest
	}
	fraction := fractionDigits(stamp)
	if opensLevel(c.rest) || fraction <= 6 && opensBracketedLevel(c.rest) || stamp[4] == '/' && opensDate(stamp) && !statesDate(c.rest) {
		return c, false // The time is the line's own.
	}
	c.at, c.wordless = outerTime(stamp, c.rest), true
	// A time is never the same twice, so a separator stands for its form as the key.
	switch {
	case spaced && fraction > 6:
		// The kubelet writes all nine digits. Older ones dropped the zeros at the end.
		c.sure, c.key = fraction == 9, stamp[len(time.DateOnly):][:1]
	case spaced && len(stamp) == len(sternShort) && stamp[2] == '-':
		c.key = stamp[2:3]
	}
	return c, true
}

// outerTime reads a prefix's time. One that is coarse or in an unknown zone would only
// blur the order of lines that have a date of their own.
func outerTime(stamp, line []byte) model.Time {
	if fractionDigits(stamp) == 0 && statesDate(line) {
		return 0
	}
	if zone := len(stamp) - len("+0200"); zone >= len(time.DateTime) && (stamp[zone] == '+' || stamp[zone] == '-') {
		var scratch [48]byte
		return parseTimestamp(append(append(append(scratch[:0], stamp[:zone+3]...), ':'), stamp[zone+3:]...))
	}
	return parseTimestamp(stamp)
}

// fractionDigits counts the decimals of an RFC 3339 time.
func fractionDigits(stamp []byte) int {
	const point = len(time.DateTime)
	if len(stamp) <= point || stamp[len(time.DateOnly)] != 'T' || stamp[point] != '.' {
		return 0
	}
	return digitsEnd(stamp, point+1) - point - 1
}

// cutSyslog reads "<time> host program[pid]: ", as journalctl and syslog daemons write it.
func cutSyslog(text []byte) (c cut, ok bool) {
	end := timeEnd(text)
	if end == 0 || end == len(text) || text[end] != ' ' {
		return c, false
	}
	header := text[end+1 : min(len(text), end+2*maxName)]
	host, tag, _ := bytes.Cut(header, []byte(" "))
	tag, _, _ = bytes.Cut(tag, []byte(" "))
	program, pid, hasPID := bytes.Cut(tag, []byte("["))
	program = bytes.TrimSuffix(program, []byte(":"))
	if !bytes.HasSuffix(tag, []byte(":")) || hasPID && !allDigits(bytes.TrimSuffix(pid, []byte("]:"))) ||
		!isWord(host) || !isWord(program) || isLevel(host) {
		return c, false
	}
	c.rest = text[min(len(text), end+len(host)+len(tag)+3):]
	if bytes.Contains(c.rest, []byte("#011")) {
		c.rest = bytes.ReplaceAll(c.rest, []byte("#011"), []byte("\t")) // rsyslog's tab
	}
	c.container, c.key = program, header[:len(host)+1+len(program)]
	c.at = outerTime(text[:end], c.rest)
	c.sure = hasPID && (!isDigit(text[0]) || bytes.IndexByte(text[:end], 'T') > 0)
	return c, true
}

func isWord(text []byte) bool {
	for _, c := range text {
		if !isPathByte(c) {
			return false
		}
	}
	return len(text) > 0
}

// timeEnd returns the end of the date and time that text opens with, in any order and
// language, or zero.
func timeEnd(text []byte) int {
	colon := bytes.IndexByte(text[:min(len(text), longestDate+3)], ':')
	if colon < 1 || colon+6 > len(text) || !isDigit(text[colon-1]) || text[colon+3] != ':' ||
		!allDigits(text[colon+1:colon+3]) || !allDigits(text[colon+4:colon+6]) || !isDate(text[:colon]) {
		return 0
	}
	end := colon + 6
	if end+1 < len(text) && (text[end] == '.' || text[end] == ',') && isDigit(text[end+1]) {
		end = min(digitsEnd(text, end+1), end+10)
	}
	end += zoneLength(text[end:])
	if text[0] == '[' {
		if end == len(text) || text[end] != ']' {
			return 0
		}
		end++
	}
	return end
}

// isDate reports whether text can be a date and an hour: numbers alone, or numbers after
// the names of a month and a day. A name before a whole date is another prefix.
func isDate(text []byte) bool {
	words, joined, inWord := 0, false, false
	for i, c := range text {
		isName := c >= 0x80 || isLetter(c) && (c != 'T' || i == 0 || !isDigit(text[i-1]))
		switch {
		case isName:
			if !inWord {
				words++
			}
		case isDigit(c) && !inWord, c == 'T', i > 0 && (c == ' ' || c == ',' || c == '.' || c == '@'), i == 0 && c == '[':
		case i > 0 && (c == '-' || c == '/'):
			joined = true
		default:
			return false
		}
		inWord = isName
	}
	if words == 0 {
		return true
	}
	day := bytes.IndexAny(text, "0123456789")
	return words <= 2 && !joined && digitsEnd(text, day) < len(text)
}

func zoneLength(text []byte) int {
	switch {
	case len(text) == 0:
		return 0
	case text[0] == 'Z':
		return 1
	case len(text) >= 5 && (text[0] == '+' || text[0] == '-') && allDigits(text[1:3]):
		if text[3] == ':' {
			return min(len(text), len("+02:00"))
		}
		return len("+0200")
	case text[0] == ' ':
		for _, word := range [...]string{" AM", " PM", " am", " pm", " UTC", " GMT"} {
			if bytes.HasPrefix(text, []byte(word)) && (len(text) == len(word) || !isLetter(text[len(word)])) {
				return len(word)
			}
		}
	}
	return 0
}

func digitsEnd(text []byte, pos int) int {
	for pos < len(text) && isDigit(text[pos]) {
		pos++
	}
	return pos
}
