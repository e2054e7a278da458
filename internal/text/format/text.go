package format

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Safe makes text from a log fit for one line of a terminal. Tabs and line breaks
// become spaces. Whatever else could move the cursor, change colours, reorder text or
// hide in it is spelled out, as in `\x1b`. Invalid UTF-8 becomes U+FFFD.
func Safe(text string) string {
	var safe strings.Builder
	safe.Grow(len(text))
	for _, r := range text {
		switch {
		case r == '\t' || r == '\n' || r == '\r':
			safe.WriteByte(' ')
		case Hidden(r):
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// Hidden reports whether a terminal would act on r, or hide it, rather than show it.
func Hidden(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' '
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// EscapeHidden is [Safe] for JSON. JSON allows C1 codes and direction overrides unescaped, but
// people read it in terminals too. Line breaks and tabs are kept.
func EscapeHidden(text []byte) []byte {
	escaped, done := make([]byte, 0, len(text)+1), 0
	for at := 0; at < len(text); at++ {
		if c := text[at]; c >= ' ' && c < unicode.MaxASCII || c == '\n' || c == '\t' {
			continue
		}
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError || Hidden(r) {
			escaped, done = append(escaped, text[done:at]...), at+size
			for _, unit := range utf16.AppendRune(nil, r) {
				escaped = fmt.Appendf(escaped, `\u%04x`, unit)
			}
		}
		at += size - 1
	}
	return append(escaped, text[done:]...)
}

// List joins names, and counts those past the first few: "a, b and 3 more".
func List(names []string, most int) string {
	switch n := len(names); {
	case n == 0:
		return ""
	case n == 1:
		return names[0]
	case n > most:
		return strings.Join(names[:most], ", ") + " and " + Count(n-most) + " more"
	default:
		return strings.Join(names[:n-1], ", ") + " and " + names[n-1]
	}
}
