package logline

import "bytes"

// readLevel reports whether word is a level, and whether that level means failure.
func readLevel(word []byte) (known, failed bool) {
	var lower [len("emergency")]byte
	if len(word) > len(lower) {
		word = word[:len("level(-")]
	}
	for i, c := range word {
		lower[i] = c | 0x20
	}
	switch name := lower[:len(word)]; string(name) {
	case "info", "debug", "trace", "warn", "warning", "notice", "inf", "dbg", "debu", "trc", "trac", "wrn":
		return true, false
	case "error", "dpanic", "panic", "fatal", "critical", "severe", "alert", "emergency", "err", "erro", "eror", "fata", "ftl", "pani":
		return true, true
	default:
		// zap has no names for logr's verbosities, and writes "Level(-3)".
		return bytes.HasPrefix(name, []byte("level(")), false
	}
}

// IsWarning reports whether the entry has the level just below an error.
func (e *Entry) IsWarning() bool { return hasPrefix(e.seen.level, "WARN", "warn") }

// OpensLevel reports whether the first word is a level on its own.
func OpensLevel(text []byte) bool {
	text = bytes.TrimLeft(text, " \t")
	end := 0
	for end < len(text) && isLetter(text[end]) {
		end++
	}
	return IsLevel(text[:end]) && (end == len(text) || text[end] <= ' ' || text[end] == '(')
}

// OpensBracketedLevel reports whether text begins with a level such as "[INFO] ".
func OpensBracketedLevel(text []byte) bool {
	return hasPrefix(text, "[ERROR] ", "[WARN] ", "[WARNING] ", "[INFO] ", "[DEBUG] ")
}

// IsLevel reports whether word is a level wherever it stands. It leaves out the levels
// that may also name a pod or a host, such as "alert".
func IsLevel(word []byte) bool {
	var lower [len("warning")]byte
	if len(word) > len(lower) {
		return false
	}
	for i, c := range word {
		lower[i] = c | 0x20
	}
	switch string(lower[:len(word)]) {
	case "trace", "debug", "info", "warn", "warning", "error", "dpanic", "panic", "fatal", "level", "trc", "dbg", "inf", "wrn", "err", "ftl":
		return true
	}
	return false
}
