package intake

import (
	"encoding/binary"
	"math/bits"

	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// outcome is how a scan ended. Unlike package jsonscan, these scans check the structure
// and stop at the first damage, so that a bad record cannot swallow the next.
type outcome uint8

const (
	complete  outcome = iota
	short             // the data ends first
	damaged           // it cannot be completed
	overLimit         // it is too long or too deep
)

// scanValue returns the position after the value at pos, or where the scan stopped.
func scanValue(data []byte, pos, depth int) (int, outcome) {
	if pos >= len(data) {
		return pos, short
	}
	switch data[pos] {
	case '"':
		return scanString(data, pos)
	case '{':
		return scanContainer(data, pos, depth, '}')
	case '[':
		return scanContainer(data, pos, depth, ']')
	}
	for end := pos; end < len(data); end++ {
		if c := data[end]; isDigit(c) || isLetter(c) || c == '.' || c == '-' || c == '+' {
			continue
		}
		if end == pos {
			return end, damaged
		}
		return end, complete
	}
	return len(data), short
}

func scanContainer(data []byte, pos, depth int, closer byte) (int, outcome) {
	if depth <= 0 {
		return pos, overLimit
	}
	pos = jsonscan.SkipSpace(data, pos+1)
	result := complete
	for result == complete {
		if pos < len(data) && data[pos] == closer {
			return pos + 1, complete
		}
		if closer == '}' {
			if _, pos, result = scanKey(data, pos); result != complete {
				break
			}
		}
		if pos, result = scanValue(data, pos, depth-1); result == complete {
			pos, result = scanComma(data, pos, closer)
		}
	}
	return pos, result
}

// scanKey reads a key and its colon, and returns the position of the value.
func scanKey(data []byte, pos int) (key []byte, _ int, _ outcome) {
	if pos >= len(data) {
		return nil, pos, short
	}
	if data[pos] != '"' {
		return nil, pos, damaged
	}
	end, result := scanString(data, pos)
	if result != complete {
		return nil, end, result
	}
	colon := jsonscan.SkipSpace(data, end)
	switch {
	case colon == len(data):
		return nil, colon, short
	case data[colon] != ':':
		return nil, colon, damaged
	}
	return data[pos+1 : end-1], jsonscan.SkipSpace(data, colon+1), complete
}

// scanComma moves from the end of a value to the next element or the closer.
func scanComma(data []byte, pos int, closer byte) (int, outcome) {
	switch pos = jsonscan.SkipSpace(data, pos); {
	case pos == len(data):
		return pos, short
	case data[pos] == ',':
		return jsonscan.SkipSpace(data, pos+1), complete
	case data[pos] == closer:
		return pos, complete
	}
	return pos, damaged
}

func scanString(data []byte, pos int) (int, outcome) {
	for pos++; pos < len(data); pos++ {
		if pos+8 <= len(data) {
			plain := plainBytes(binary.LittleEndian.Uint64(data[pos:]))
			if plain == 8 {
				pos += 7
				continue
			}
			pos += plain
		}
		switch data[pos] {
		case '"':
			return pos + 1, complete
		case '\n':
			return pos, damaged
		case '\\':
			if pos+1 < len(data) && data[pos+1] != '\n' {
				pos++
			}
		}
	}
	return len(data), short
}

// plainBytes counts the bytes of a word before its first quote, backslash or newline.
func plainBytes(word uint64) int {
	quote, backslash, newline := word^(ones*'"'), word^(ones*'\\'), word^(ones*'\n')
	return bits.TrailingZeros64(((quote-ones)|(backslash-ones)|(newline-ones))&^word&highs) / 8
}

// appendQuoted appends text as a JSON string. Invalid UTF-8 is kept as it is, since
// a line is known by its bytes.
func appendQuoted(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	done := 0
	for i, c := range text {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, done = append(dst, text[done:i]...), i+1
		switch c {
		case '"', '\\':
			dst = append(dst, '\\', c)
		case '\n':
			dst = append(dst, '\\', 'n')
		case '\t':
			dst = append(dst, '\\', 't')
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(append(dst, text[done:]...), '"')
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func allDigits(text []byte) bool {
	for _, c := range text {
		if !isDigit(c) {
			return false
		}
	}
	return len(text) > 0
}
