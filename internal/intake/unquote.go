package intake

import (
	"encoding/binary"
	"slices"

	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

const ones, highs = 0x0101010101010101, 0x8080808080808080

// unquote is scanString that also appends the string, unescaped, to dst.
func unquote(dst, data []byte, pos int) ([]byte, int, outcome) {
	const block = 1024
	pos++
	// Whole words are written, and the next write overlaps what was too much.
	for pos+9 <= len(data) {
		dst = slices.Grow(dst, block+16)
		out, n := dst[:cap(dst)], len(dst)
		for stop := min(len(data)-9, pos+block); pos <= stop; {
			word := binary.LittleEndian.Uint64(data[pos:])
			binary.LittleEndian.PutUint64(out[n:], word)
			plain := plainBytes(word)
			if plain == 8 {
				n, pos = n+8, pos+8
				continue
			}
			n, pos = n+plain, pos+plain
			if data[pos] == '"' {
				return out[:n], pos + 1, complete
			}
			if out[n] = shortEscapes[data[pos+1]]; data[pos] != '\\' || out[n] == 0 {
				return unquoteRest(out[:n], data, pos-1)
			}
			n, pos = n+1, pos+2
		}
		dst = out[:n]
	}
	return unquoteRest(dst, data, pos-1)
}

// unquoteRest finishes a string whose bytes up to and including last are done.
func unquoteRest(dst, data []byte, last int) ([]byte, int, outcome) {
	end, result := scanString(data, last)
	if result == complete {
		dst = jsonscan.AppendUnescaped(dst, data[last+1:end-1])
	}
	return dst, end, result
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', 'n': '\n', 't': '\t'}
