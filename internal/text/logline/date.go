package logline

import (
	"bytes"
	"time"
)

// longestDate is the most that stands before the time of day, as in "Wednesday, September 24, 2025 @ ".
const longestDate = 36

// OpensDate reports whether text begins with a date such as "2025-06-01" or "2025/06/01".
func OpensDate(text []byte) bool {
	return len(text) > len(time.DateOnly) && (text[4] == '-' || text[4] == '/') && text[7] == text[4] &&
		allDigits(text[:4]) && allDigits(text[5:7])
}

// OpensEpoch reports whether text begins with a time such as "1700000000.5" or "1.7000000005e+09".
func OpensEpoch(text []byte) bool {
	return len(text) > 11 && text[0] == '1' && (text[10] == '.' && allDigits(text[:10]) ||
		text[1] == '.' && hasPrefix(text[2+len(leadingDigits(text[2:])):], "e+09"))
}

// TimeEnd returns the end of the date and time that text begins with, or zero. It only
// measures, and so accepts any order and language that a log viewer may use.
func TimeEnd(text []byte) int {
	colon := bytes.IndexByte(text[:min(len(text), longestDate+3)], ':')
	if colon < 1 || colon+6 > len(text) || !isDigit(text[colon-1]) || text[colon+3] != ':' ||
		!allDigits(text[colon+1:colon+3]) || !allDigits(text[colon+4:colon+6]) || !isDate(text[:colon]) {
		return 0
	}
	end := colon + 6
	if end+1 < len(text) && (text[end] == '.' || text[end] == ',') && isDigit(text[end+1]) {
		end = end + 1 + min(len(leadingDigits(text[end+1:])), 9)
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

// isDate reports whether text can be a date and an hour: numbers alone, or numbers with the
// names of a month and a day. A word before a numeric date is not part of it.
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
	return words <= 2 && !joined && !allDigits(text[day:])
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
