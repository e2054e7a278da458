package jsonscan

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// Bare returns a string value without its quotes, escapes intact, and any other as it is.
func Bare(value []byte) []byte {
	if len(value) >= 2 && value[0] == '"' {
		return value[1 : len(value)-1]
	}
	return value
}

// AppendUnescaped appends the inside of a JSON string to dst with its escapes undone.
// An escape that JSON does not define is kept as written.
func AppendUnescaped(dst, inside []byte) []byte {
	for {
		at := bytes.IndexByte(inside, '\\')
		if at < 0 || at == len(inside)-1 {
			return append(dst, inside...)
		}
		dst, inside = append(dst, inside[:at]...), inside[at:]
		if plain := unescaped[inside[1]]; plain != 0 {
			dst, inside = append(dst, plain), inside[2:]
		} else if r, width := unicodeEscape(inside); width > 0 {
			dst, inside = utf8.AppendRune(dst, r), inside[width:]
		} else {
			dst, inside = append(dst, '\\'), inside[1:]
		}
	}
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unicodeEscape reads \uXXXX, or a surrogate pair of them. The width is zero if it is neither.
func unicodeEscape(text []byte) (r rune, width int) {
	first, ok := codeUnit(text)
	if !ok {
		return 0, 0
	}
	if second, ok := codeUnit(text[6:]); ok {
		if pair := utf16.DecodeRune(first, second); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return first, 6
}

func codeUnit(text []byte) (rune, bool) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(unit), err == nil
}
