package logline

import "bytes"

func cutWord(text []byte) (word, rest []byte) {
	end := 0
	for end < len(text) && !isBlank(text[end]) && text[end] != '\n' {
		end++
	}
	return text[:end], text[end:]
}

func fromLineBreak(text []byte) []byte {
	if at := bytes.IndexByte(text, '\n'); at >= 0 {
		return text[at:]
	}
	return nil
}

func skipBlanks(text []byte) []byte {
	for len(text) > 0 && isBlank(text[0]) {
		text = text[1:]
	}
	return text
}

func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
func isUpper(c byte) bool  { return c >= 'A' && c <= 'Z' }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

func leadingDigits(text []byte) []byte {
	end := 0
	for end < len(text) && isDigit(text[end]) {
		end++
	}
	return text[:end]
}

func allDigits(text []byte) bool { return len(text) > 0 && len(leadingDigits(text)) == len(text) }

// hasPrefix reports whether text begins with any of the prefixes.
func hasPrefix(text []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix {
			return true
		}
	}
	return false
}

// contains reports whether text holds any of the parts.
func contains(text []byte, parts ...string) bool {
	for _, part := range parts {
		if bytes.Contains(text, []byte(part)) {
			return true
		}
	}
	return false
}
