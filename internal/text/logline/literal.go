package logline

// Literal is a kind of word that is not taken for text, even though text layouts write
// it just as they write a name.
type Literal uint8

// The kinds of literal.
const (
	NotLiteral Literal = iota
	Null
	Boolean
)

// LiteralOf returns the kind of literal that an unquoted word is.
func LiteralOf(word []byte) Literal {
	switch string(word) {
	case "null", "<nil>":
		return Null
	case "true", "false":
		return Boolean
	}
	return NotLiteral
}
