package jsonscan

import (
	"encoding/binary"
	"slices"
)

// ScanUnquoted scans the string at pos and appends it, unescaped, to dst, in one pass.
func ScanUnquoted(dst, data []byte, pos int) ([]byte, int, Result) {
	const block = 1024
	pos++
	// Eight bytes are copied at a time. If they hold an escape, the next copy overwrites the bytes
	// from there on.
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
				return out[:n], pos + 1, Complete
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

// unquoteRest is the slow path. It reads the rest of a string, from the byte after last.
func unquoteRest(dst, data []byte, last int) ([]byte, int, Result) {
	end, result := scanString(data, last)
	if result == Complete {
		dst = AppendUnescaped(dst, data[last+1:end-1])
	}
	return dst, end, result
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', 'n': '\n', 't': '\t'}
