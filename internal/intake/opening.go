package intake

import (
	"bytes"
	"time"
)

// opensRecord reports whether text begins as only a log line or a frame does, which
// proves that what stands before it is a prefix.
func opensRecord(text []byte) bool {
	if len(text) == 0 {
		return false
	}
	switch {
	case text[0] == '{':
		return isJSONRecord(text)
	case opensKlog(text), opensLogrus(text), opensAny(text, "time=", "ts=", "level=", `"level"=`, `"ts"=`):
		return true
	case opensDate(text):
		// A date alone may be part of a sentence.
		end := timeEnd(text)
		return end > 0 && (text[4] == '/' || opensLevel(bytes.TrimLeft(text[end:], "[")) ||
			opensAny(text[end:], "\t", " [", " E |", " W |", " I |", " D |"))
	case opensEpoch(text):
		return opensLevel(bytes.TrimLeft(text, "0123456789.e+"))
	case opensBracketedLevel(text), opensAny(text, "INFO\t", "ERROR\t", "DEBUG\t"):
		return true
	}
	return isFrame(text) && (text[0] <= ' ' && bytes.Contains(text, []byte(".go:")) || bytes.Contains(text, []byte(".(*")))
}

// isJSONRecord tells a JSON log line from the fields that follow a message.
func isJSONRecord(text []byte) bool {
	return opensEnvelope(text) || opensAny(text, `{"level":`, `{"severity":`, `{"ts":`, `{"log.level":`) ||
		holdsAny(text, `"level":"`) && holdsAny(text, `"ts":`) ||
		holdsAny(text, `"msg":`, `"message":`) && holdsAny(text, `"level":`, `"severity":`, `"ts":`, `"time":`, `timestamp":`, `"logger":`)
}

// statesDate reports whether a line seems to have a date of its own.
func statesDate(text []byte) bool {
	text = bytes.TrimLeft(text, " \t")
	return opensDate(text) || opensEpoch(text) || opensAny(text, "time=", "ts=") || holdsAny(text, `"ts":`, `"time":`, `timestamp":`)
}

// opensKlog recognises "E0102 15:".
func opensKlog(text []byte) bool {
	return len(text) > 8 && text[5] == ' ' && text[8] == ':' && allDigits(text[1:5]) &&
		(text[0] == 'I' || text[0] == 'W' || text[0] == 'E' || text[0] == 'F')
}

// opensConsole recognises an RFC 3339 time with a level after it.
func opensConsole(text []byte) bool {
	if !opensDate(text) {
		return false
	}
	end := len(time.DateOnly)
	for end < len(text) && text[end] > ' ' {
		end++
	}
	return end < len(text) && opensLevel(text[end:]) && timeEnd(text) == end
}

// opensLogrus recognises "INFO[0012]".
func opensLogrus(text []byte) bool {
	return len(text) > 5 && text[4] == '[' && isDigit(text[5]) && opensAny(text, "INFO", "WARN", "ERRO", "DEBU", "TRAC", "FATA")
}

func opensDate(text []byte) bool {
	return len(text) > len(time.DateOnly) && (text[4] == '-' || text[4] == '/') && text[7] == text[4] &&
		allDigits(text[:4]) && allDigits(text[5:7])
}

// opensEpoch recognises "1700000000.5" and "1.7000000005e+09".
func opensEpoch(text []byte) bool {
	return len(text) > 11 && text[0] == '1' && (text[10] == '.' && allDigits(text[:10]) ||
		text[1] == '.' && opensAny(text[digitsEnd(text, 2):], "e+09"))
}

// opensLevel reports whether the first word is a level on its own.
func opensLevel(text []byte) bool {
	text = bytes.TrimLeft(text, " \t")
	end := 0
	for end < len(text) && isLetter(text[end]) {
		end++
	}
	return isLevel(text[:end]) && (end == len(text) || text[end] <= ' ' || text[end] == '(')
}

func opensBracketedLevel(text []byte) bool {
	return opensAny(text, "[ERROR] ", "[WARN] ", "[WARNING] ", "[INFO] ", "[DEBUG] ")
}

func isLevel(word []byte) bool {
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

func opensAny(text []byte, openings ...string) bool {
	for _, opening := range openings {
		if len(text) >= len(opening) && string(text[:len(opening)]) == opening {
			return true
		}
	}
	return false
}

func holdsAny(text []byte, parts ...string) bool {
	for _, part := range parts {
		if bytes.Contains(text, []byte(part)) {
			return true
		}
	}
	return false
}
