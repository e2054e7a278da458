package jsonscan

import (
	"encoding/binary"
	"slices"
)

// ScanUnquoted scans the string at pos and appends it, unescaped, to dst, in one pass.
// Of a string that is cut off, it appends only a part.
func ScanUnquoted(dst, data []byte, pos int) ([]byte, int, Result) {
	// A step may read an escape that begins in its last byte, and eight bytes after that.
	const block, reach = 1024, 8 + 1 + 8
	for pos++; pos+reach <= len(data); {
		dst = slices.Grow(dst, block+2*reach)
		out, n := dst[:cap(dst)], len(dst)
		// Each step copies eight bytes. After each escape among them, it copies the rest again,
		// one place back.
		for stop := min(len(data)-reach, pos+block); pos <= stop; n, pos = n+8, pos+8 {
			word := binary.LittleEndian.Uint64(data[pos : pos+8])
			binary.LittleEndian.PutUint64(out[n:n+8], word)
			for special := specialBytes(word); special != 0; {
				i := firstByte(special)
				from, to := (*[10]byte)(data[pos+i:pos+i+10]), (*[9]byte)(out[n+i:n+i+9])
				if from[0] == '"' {
					return out[:n+i], pos + i + 1, Complete
				}
				if to[0] = shortEscapes[from[1]]; from[0] != '\\' || to[0] == 0 {
					return unquoteRest(out[:n+i], data, pos+i-1)
				}
				*(*[8]byte)(to[1:]) = [8]byte(from[2:])
				if i == 7 {
					pos++ // The escape took a byte of the next step.
					break
				}
				n, special = n-1, special&^(0xffff<<(8*i))
			}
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
