// Package wording reduces a message to what stays the same each time it is logged,
// so that one fault on many objects reads as one.
package wording

import (
	"slices"
	"strings"
)

// Placeholder stands for each run of variable parts.
const Placeholder = "*"

// maxQuoted is the longest quoted text that is taken for a value.
const maxQuoted = 512

// Of returns text without its variable parts: quoted names, paths, ids, hashes,
// addresses, numbers, durations, timestamps, and the given names along with the names
// derived from them ("cart-config" from "cart"). White space is reduced to single spaces.
func Of(text string, names ...string) string { return reduce(writer{}, text, names) }

func reduce(w writer, text string, names []string) string {
	w.out, w.afterValue = make([]byte, 0, len(text)), -1
	for text != "" {
		if n := quotedValue(text); n > 0 {
			w.value()
			text = text[n:]
		} else if n := wordLength(text); n > 0 {
			w.word(text[:n], text[n:], names)
			text = text[n:]
		} else {
			w.separator(text[0])
			text = text[1:]
		}
	}
	return strings.TrimSpace(string(w.out))
}

type writer struct {
	out []byte
	// afterValue is where the latest placeholder ends in out. It is -1 once other text has
	// followed.
	afterValue int
	// hidesParties is set for [OfError], which needs the word just before each word.
	hidesParties bool
	previous     string
}

// value writes a placeholder. Values that follow one another share one, so that a list, an
// address with its port or a date is one value however many parts it has.
func (w *writer) value() {
	w.previous = ""
	if w.afterValue >= 0 {
		w.out = w.out[:w.afterValue]
		return
	}
	w.out = append(w.out, Placeholder...)
	w.afterValue = len(w.out)
}

func (w *writer) word(word, following string, names []string) {
	inRun := w.afterValue >= 0
	if isVariable(word, names) || inRun && isUnit(word) || isCalendar(word) && (inRun || startsDate(following)) ||
		w.hidesParties && namesParty(w.previous, word, following) {
		w.value()
		return
	}
	w.out, w.afterValue, w.previous = append(w.out, word...), -1, word
}

func (w *writer) separator(c byte) {
	switch {
	case c == '\\':
		// Backslashes are dropped, because they show only how deeply the text was quoted.
	case c <= ' ':
		if len(w.out) > 0 && w.out[len(w.out)-1] != ' ' {
			w.out = append(w.out, ' ')
		}
	default:
		w.out = append(w.out, c)
		if c != '=' {
			w.previous = ""
		}
		if strings.IndexByte(",:=+->", c) < 0 {
			w.afterValue = -1
		}
	}
}

// quotedValue returns the length of the quoted value that text begins with, or zero. Quoted
// text with a space in it is not a value but a sentence, often a wrapped error.
func quotedValue(text string) int {
	quote := text[0]
	if quote != '"' && quote != '\'' && quote != '`' {
		return 0
	}
	for i := 1; i < min(len(text), maxQuoted) && text[i] > ' '; i++ {
		if text[i] == quote {
			return i + 1
		}
	}
	return 0
}

// wordLength returns the length of the word that text begins with. Punctuation inside
// a word is part of it, which keeps a name, an address or a timestamp whole.
func wordLength(text string) int {
	length := 0
	for i := range len(text) {
		switch c := text[i]; {
		case isDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'z' || c >= 0x80 || c == '/' || c == '_':
			length = i + 1
		case i == 0 || strings.IndexByte(".-:@+%'", c) < 0:
			return length
		}
	}
	return length
}

func isVariable(word string, names []string) bool {
	if slices.ContainsFunc(names, func(name string) bool { return derivesFrom(word, name) }) {
		return true
	}
	if strings.Contains(word, "/") {
		return word != "i/o" && word != "I/O"
	}
	if len(word) >= 7 && strings.Trim(word, "abcdef") == "" {
		return true // a hash that happens to have no digit
	}
	for part := range strings.SplitSeq(word, ".") {
		if strings.ContainsAny(part, "0123456789") && !isTerm(part) {
			return true
		}
	}
	return false
}

// derivesFrom reports whether word is name, or name with a prefix or a suffix.
func derivesFrom(word, name string) bool {
	if name == "" {
		return false
	}
	if rest, found := strings.CutPrefix(word, name); found && (rest == "" || rest[0] == '-' || rest[0] == '.') {
		return true
	}
	rest, found := strings.CutSuffix(word, name)
	return found && strings.HasSuffix(rest, "-")
}

// isTerm reports whether word is a technical term whose digits do not vary.
func isTerm(word string) bool {
	switch strings.ToLower(word) {
	case "k8s", "x-k8s", "x509", "s3", "ec2", "route53", "oauth2", "http2", "ipv4", "ipv6", "base64", "sha256", "utf-8", "v1":
		return true
	}
	return false
}

// isUnit reports whether word is a unit or a time zone, which belongs to the number before it.
func isUnit(word string) bool {
	switch strings.TrimSuffix(word, "s") {
	case "m", "millisecond", "sec", "second", "min", "minute", "hour", "day", "byte", "time", "attempt",
		"UTC", "GMT", "CET", "CEST", "EST", "EDT", "PST", "PDT", "AM", "PM":
		return true
	}
	return false
}

func isCalendar(word string) bool {
	switch word {
	case "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun",
		"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec":
		return true
	}
	return false
}

func startsDate(text string) bool {
	text = strings.TrimLeft(text, ", ")
	return len(text) > 0 && isDigit(text[0]) || len(text) >= 3 && isCalendar(text[:3])
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
