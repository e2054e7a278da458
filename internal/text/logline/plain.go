package logline

import "bytes"

// plain is Go's log package, or any text that opens with a time or a marked level.
var plain = Format{name: "plain"}

// decodePlain takes any text. It reads what Go's log package and its like may put before
// the message: a time, a level and a caller.
func decodePlain(e *Entry, text []byte) bool {
	body := skipBlanks(text)
	rest := e.cutCaller(e.cutLevel(cutClock(e.cutStamp(body))))
	if len(rest) == len(body) {
		e.Message = bytes.TrimSpace(body)
		return true
	}
	e.Format = plain
	e.Message = e.cutTrailingPairs(rest)
	e.useFallbacks()
	return true
}

func (e *Entry) cutStamp(text []byte) []byte {
	rest := bytes.TrimPrefix(text, []byte("["))
	stamp, width := readStamp(rest)
	if stamp.Time == 0 {
		return text
	}
	e.Stamp, e.seen.stamp = stamp, rest
	return skipBlanks(bytes.TrimPrefix(rest[width:], []byte("]")))
}

// maxClockWords is the most words in a time without a date.
const maxClockWords = 3

// cutClock drops a time without a date, such as "3:04PM" or "Jun 1 15:04:05.000", if a level
// follows it. The consoles of zerolog and of several slog handlers write one.
func cutClock(text []byte) []byte {
	rest := text
	for range maxClockWords {
		word, after := cutWord(rest)
		rest = skipBlanks(after)
		if len(word) < len("3:04") || !isDigit(word[0]) || word[1] != ':' && word[2] != ':' {
			if len(word) > len("Jun") {
				break
			}
			continue
		}
		level, _ := cutWord(rest)
		if known, _ := readLevel(level); known && isUpper(level[1]) {
			return rest
		}
		break
	}
	return text
}

// cutLevel reads "[error]", "ERROR:", "ERR" or "E | package:". A bare lower-case "error" is
// part of the message.
func (e *Entry) cutLevel(text []byte) []byte {
	word, rest := cutWord(text)
	rest = skipBlanks(rest)
	if len(word) == 1 && bytes.IndexByte([]byte("CEWNIDT"), word[0]) >= 0 && bytes.HasPrefix(rest, []byte("| ")) {
		e.Failed, rest = word[0] == 'E' || word[0] == 'C', skipBlanks(rest[1:])
		if name, after := cutWord(rest); len(name) > 1 && name[len(name)-1] == ':' {
			e.Logger, rest = name[:len(name)-1], skipBlanks(after)
		}
		return rest
	}
	if len(word) < len("ERR") || word[0] != '[' && !isUpper(word[1]) {
		return text
	}
	known, failed := readLevel(bytes.Trim(word, "[]:"))
	if !known {
		return text
	}
	e.Failed = failed
	return rest
}

func (e *Entry) cutCaller(text []byte) []byte {
	word, rest := cutWord(text)
	if word = bytes.TrimSuffix(word, []byte(":")); !isCaller(word) || len(rest) == 0 {
		return text
	}
	e.Caller = word
	return skipBlanks(bytes.TrimPrefix(rest, []byte(" > "))) // zerolog's console
}

// opensPlain recognises the date of Go's log package, or a level that is marked as one.
// Any other date may be part of a sentence.
func opensPlain(text []byte) bool {
	if !OpensDate(text) {
		return OpensBracketedLevel(text)
	}
	end := TimeEnd(text)
	return end > 0 && (text[4] == '/' || OpensLevel(bytes.TrimLeft(text[end:], "[")) ||
		hasPrefix(text[end:], " [", " E |", " W |", " I |", " D |"))
}
