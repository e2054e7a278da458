package jsonscan

import (
	"math"
	"strconv"
)

// AppendQuoted appends text as a JSON string. Unlike encoding/json it keeps invalid UTF-8, because
// a line's identity is a hash of its bytes.
func AppendQuoted(dst, text []byte) []byte {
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

// AppendFloat appends a JSON number, or null for a value that JSON cannot hold.
func AppendFloat(dst []byte, value float64) []byte {
	switch size := math.Abs(value); {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return append(dst, "null"...)
	case size < 1e-6 || size >= 1e21:
		return strconv.AppendFloat(dst, value, 'g', -1, 64)
	}
	return strconv.AppendFloat(dst, value, 'f', -1, 64)
}
