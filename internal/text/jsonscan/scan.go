package jsonscan

import (
	"encoding/binary"
	"math/bits"

	"github.com/loopwatch/loopwatch/internal/text/ascii"
)

// Result is how a scan ended.
type Result uint8

// The results.
const (
	Complete  Result = iota
	Short            // The data ended first, and more of it could complete the value.
	Damaged          // No more data could complete the value.
	OverLimit        // The value is too long or too deeply nested.
)

// ScanValue returns the position after the value at pos, or where the scan stopped. The value may
// nest up to depth levels.
func ScanValue(data []byte, pos, depth int) (int, Result) {
	if pos >= len(data) {
		return pos, Short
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
		if c := data[end]; ascii.IsDigit(c) || ascii.IsLetter(c) || c == '.' || c == '-' || c == '+' {
			continue
		}
		if end == pos {
			return end, Damaged
		}
		return end, Complete
	}
	return len(data), Short
}

func scanContainer(data []byte, pos, depth int, closer byte) (int, Result) {
	if depth <= 0 {
		return pos, OverLimit
	}
	pos = SkipSpace(data, pos+1)
	result := Complete
	for result == Complete {
		if pos < len(data) && data[pos] == closer {
			return pos + 1, Complete
		}
		if closer == '}' {
			if _, pos, result = ScanKey(data, pos); result != Complete {
				break
			}
		}
		if pos, result = ScanValue(data, pos, depth-1); result == Complete {
			pos, result = ScanComma(data, pos, closer)
		}
	}
	return pos, result
}

// ScanKey reads a key and its colon, and returns the position of the value.
func ScanKey(data []byte, pos int) (key []byte, _ int, _ Result) {
	if pos >= len(data) {
		return nil, pos, Short
	}
	if data[pos] != '"' {
		return nil, pos, Damaged
	}
	end, result := scanString(data, pos)
	if result != Complete {
		return nil, end, result
	}
	colon := SkipSpace(data, end)
	switch {
	case colon == len(data):
		return nil, colon, Short
	case data[colon] != ':':
		return nil, colon, Damaged
	}
	return data[pos+1 : end-1], SkipSpace(data, colon+1), Complete
}

// ScanComma moves from the end of a value to the next element, or to the closing bracket.
func ScanComma(data []byte, pos int, closer byte) (int, Result) {
	switch pos = SkipSpace(data, pos); {
	case pos == len(data):
		return pos, Short
	case data[pos] == ',':
		return SkipSpace(data, pos+1), Complete
	case data[pos] == closer:
		return pos, Complete
	}
	return pos, Damaged
}

// scanString returns the position after the string whose opening quote is at pos. A raw newline is
// damage: it means that the line was cut off.
func scanString(data []byte, pos int) (int, Result) {
	for pos++; pos < len(data); pos++ {
		if pos+8 <= len(data) {
			special := specialBytes(binary.LittleEndian.Uint64(data[pos : pos+8]))
			if special == 0 {
				pos += 7
				continue
			}
			pos += firstByte(special)
		}
		switch data[pos] {
		case '"':
			return pos + 1, Complete
		case '\n':
			return pos, Damaged
		case '\\':
			if pos+1 < len(data) && data[pos+1] != '\n' {
				pos++
			}
		}
	}
	return len(data), Short
}

// specialBytes sets the high bit of each quote, backslash and newline in a little-endian word. It
// tests all eight bytes at once, and may also mark a "#", "]" or vertical tab that follows a mark.
func specialBytes(word uint64) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	quote, backslash, newline := word^(ones*'"'), word^(ones*'\\'), word^(ones*'\n')
	return ((quote - ones) | (backslash - ones) | (newline - ones)) &^ word & highs
}

// firstByte returns the place of the first marked byte. The mask spares a bounds check.
func firstByte(marks uint64) int { return bits.TrailingZeros64(marks) / 8 & 7 }
