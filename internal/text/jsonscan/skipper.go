package jsonscan

// Skipper finds the end of a value that is too large to hold in memory. The zero value
// is ready for the value's first byte.
type Skipper struct {
	depth           int
	quoted, escaped bool
}

// Skip takes the next chunk of the input. It returns how many bytes belong to the value,
// and whether it found the comma or bracket that follows it.
func (s *Skipper) Skip(chunk []byte) (n int, done bool) {
	for i, c := range chunk {
		switch {
		case s.quoted:
			s.quoted, s.escaped = s.escaped || c != '"', !s.escaped && c == '\\'
		case c == '"':
			s.quoted = true
		case c == '{' || c == '[':
			s.depth++
		case s.depth == 0 && (c == ',' || c == '}' || c == ']'):
			return i, true
		case c == '}' || c == ']':
			s.depth--
		}
	}
	return len(chunk), false
}
