package pasted

import (
	"bytes"
	"time"

	"github.com/loopwatch/loopwatch/internal/intake/timestamp"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/ascii"
	"github.com/loopwatch/loopwatch/internal/text/logline"
)

const sternShort = "01-02 15:04:05"

// matchTime reads the time that kubectl, stern, a CI runner or a log viewer put first.
func matchTime(text []byte) (m match, ok bool) {
	end := logline.TimeEnd(text)
	if end == 0 {
		// Grafana's download opens with milliseconds since 1970.
		const digits = 13
		if ascii.DigitsEnd(text, 0) != digits || len(text) == digits || text[digits] != '\t' {
			return m, false
		}
		return match{rest: text[digits+1:]}, true
	}
	stamp, rest := bytes.Trim(text[:end], "[]"), text[end:]
	spaced := len(rest) == 0 || rest[0] == ' '
	if m.rest = rest[min(1, len(rest)):]; !spaced && rest[0] != '\t' {
		m.rest = rest
	}
	fraction := fractionDigits(stamp)
	if logline.OpensLevel(m.rest) || fraction <= 6 && logline.OpensBracketedLevel(m.rest) || stamp[4] == '/' && logline.OpensDate(stamp) && !logline.StatesDate(m.rest) {
		return m, false // The time is part of the log line.
	}
	m.at, m.hasNoWords = prefixTime(stamp, m.rest), true
	// Times do not repeat, so the key is a separator that is typical of the format.
	switch {
	case spaced && fraction > 6:
		// The kubelet writes all nine digits. Older ones dropped the zeros at the end.
		m.certain, m.key = fraction == 9, stamp[len(time.DateOnly):][:1]
	case spaced && len(stamp) == len(sternShort) && stamp[2] == '-':
		m.key = stamp[2:3]
	}
	return m, true
}

// prefixTime reads a prefix's time. It ignores one with no RFC 3339 fraction if the line has its
// own date, since a coarse time or an unknown zone would only disturb the order.
func prefixTime(stamp, line []byte) model.Time {
	if fractionDigits(stamp) == 0 && logline.StatesDate(line) {
		return 0
	}
	if zone := len(stamp) - len("+0200"); zone >= len(time.DateTime) && (stamp[zone] == '+' || stamp[zone] == '-') {
		var scratch [48]byte
		return timestamp.Parse(append(append(append(scratch[:0], stamp[:zone+3]...), ':'), stamp[zone+3:]...))
	}
	return timestamp.Parse(stamp)
}

// fractionDigits counts the decimals of an RFC 3339 time.
func fractionDigits(stamp []byte) int {
	const point = len(time.DateTime)
	if len(stamp) <= point || stamp[len(time.DateOnly)] != 'T' || stamp[point] != '.' {
		return 0
	}
	return ascii.DigitsEnd(stamp, point+1) - point - 1
}

// matchSyslog reads "<time> host program[pid]: ", as journalctl and syslog daemons write it.
func matchSyslog(text []byte) (m match, ok bool) {
	end := logline.TimeEnd(text)
	if end == 0 || end == len(text) || text[end] != ' ' {
		return m, false
	}
	header := text[end+1 : min(len(text), end+2*maxName)]
	host, tag, _ := bytes.Cut(header, []byte(" "))
	tag, _, _ = bytes.Cut(tag, []byte(" "))
	program, pid, hasPID := bytes.Cut(tag, []byte("["))
	program = bytes.TrimSuffix(program, []byte(":"))
	if !bytes.HasSuffix(tag, []byte(":")) || hasPID && !ascii.AllDigits(bytes.TrimSuffix(pid, []byte("]:"))) ||
		!isWord(host) || !isWord(program) || logline.IsLevel(host) {
		return m, false
	}
	m.rest = text[min(len(text), end+len(host)+len(tag)+3):]
	if bytes.Contains(m.rest, []byte("#011")) {
		m.rest = bytes.ReplaceAll(m.rest, []byte("#011"), []byte("\t")) // rsyslog's tab
	}
	m.container, m.key = program, header[:len(host)+1+len(program)]
	m.at = prefixTime(text[:end], m.rest)
	m.certain = hasPID && (!ascii.IsDigit(text[0]) || bytes.IndexByte(text[:end], 'T') > 0)
	return m, true
}

func isWord(text []byte) bool {
	for _, c := range text {
		if !isPathByte(c) {
			return false
		}
	}
	return len(text) > 0
}
