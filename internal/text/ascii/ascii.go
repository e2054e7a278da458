// Package ascii has the small tests on bytes that the readers of log text share. None
// of them allocates.
package ascii

import "bytes"

// IsDigit reports whether c is one of 0 to 9.
func IsDigit(c byte) bool { return c-'0' < 10 }

// IsLetter reports whether c is one of a to z or A to Z.
func IsLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// AllDigits reports whether text is one or more digits.
func AllDigits(text []byte) bool {
	for _, c := range text {
		if !IsDigit(c) {
			return false
		}
	}
	return len(text) > 0
}

// DigitsEnd returns the first position from pos on that holds no digit.
func DigitsEnd(text []byte, pos int) int {
	for pos < len(text) && IsDigit(text[pos]) {
		pos++
	}
	return pos
}

// HasAnyPrefix reports whether text begins with one of the prefixes.
func HasAnyPrefix(text []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		// Comparing the last byte first saves most calls.
		if n := len(prefix); n == 0 || len(text) >= n && text[n-1] == prefix[n-1] && string(text[:n]) == prefix {
			return true
		}
	}
	return false
}

// ContainsAnyOf reports whether text contains one of the parts.
func ContainsAnyOf(text []byte, parts ...string) bool {
	for _, part := range parts {
		if bytes.Contains(text, []byte(part)) {
			return true
		}
	}
	return false
}
