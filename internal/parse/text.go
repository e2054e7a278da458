package parse

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/loopwatch/loopwatch/internal/parse/conflict"
	"github.com/loopwatch/loopwatch/internal/text/mask"
	"github.com/loopwatch/loopwatch/internal/text/wording"
)

const ellipsis = "…"

// clean returns at most limit bytes of text, as valid UTF-8 without NUL or secrets.
// All text that is kept goes through it or [excerpt].
func clean(text []byte, limit int) string { return bounded(mask.Bytes(text), limit) }

// bounded is like clean, for text that is already masked.
func bounded(text []byte, limit int) string {
	valid := string(text[:min(len(text), limit+utf8.UTFMax)])
	if !utf8.ValidString(valid) {
		valid = strings.ToValidUTF8(valid, "\uFFFD")
	}
	return cut(strings.ReplaceAll(valid, "\x00", "\uFFFD"), limit)
}

// cut returns at most limit bytes of valid text, and splits no character.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// excerpt is like clean, but it drops the middle of a long text: the start says what was being
// done, and the end gives the cause. If there is a conflict, the excerpt ends with that.
func excerpt(text []byte, limit int) string {
	text = mask.Bytes(text)
	if len(text) <= limit {
		return bounded(text, limit)
	}
	at := conflict.Index(text)
	if at < 0 {
		if len(text) > 2*limit {
			text = slices.Concat(text[:limit], text[len(text)-limit:])
		}
		return wording.Shorten(bounded(text, 3*len(text)), limit) // An invalid byte becomes three.
	}
	end := at + len(conflict.Sentence)
	if end <= limit {
		return bounded(text, limit)
	}
	head := bounded(text, limit/3) + ellipsis
	start := end - (limit - len(head))
	for start < at && !utf8.RuneStart(text[start]) {
		start++
	}
	return head + bounded(text[start:end], limit-len(head))
}

func appendLower(dst, text []byte) []byte {
	start := len(dst)
	dst = append(dst, text...)
	for i, c := range text {
		if isUpper(c) {
			dst[start+i] = c | 0x20
		}
	}
	return dst
}

// appendSquashed appends text's letters and digits in lower case, which makes
// "queue mirror", "queue-mirror" and "QueueMirror" equal.
func appendSquashed(dst, text []byte) []byte {
	for _, c := range text {
		if isAlphanumeric(c) {
			dst = append(dst, c|0x20)
		}
	}
	return dst
}

func isUpper(c byte) bool        { return c >= 'A' && c <= 'Z' }
func isDigit(c byte) bool        { return c >= '0' && c <= '9' }
func isAlphanumeric(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) }
