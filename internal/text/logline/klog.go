package logline

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

var (
	klogText       = Format{name: "klog", klog: true}
	klogStructured = Format{name: "klog-structured", klog: true}
	klogr          = Format{name: "klogr", klog: true}
)

// maxKlogHeader bounds the search for the bracket that ends klog's header.
const maxKlogHeader = 256

// decodeKlog reads `E0102 15:04:05.000000 pid file.go:12] ` and what follows: free text,
// a quoted message with pairs, or klogr's quoted keys.
func decodeKlog(e *Entry, text []byte) bool {
	rest := skipBlanks(text)
	if len(rest) == 0 || bytes.IndexByte([]byte("IWEF"), rest[0]) < 0 {
		return false
	}
	stamp, width := readKlogStamp(rest[1:])
	if width == 0 {
		return false
	}
	e.Format, e.Stamp, e.Failed = klogText, stamp, rest[0] == 'E' || rest[0] == 'F'
	written, rest := rest[1:1+width], rest[1+width:]
	if end := bytes.IndexByte(rest[:min(len(rest), maxKlogHeader)], ']'); end >= 0 {
		e.seen.stamp = written
		e.Caller, rest = rest[bytes.LastIndexAny(rest[:end], " \t")+1:end], rest[end+1:]
	}
	e.readKlogBody(rest)
	return true
}

// decodeCutKlog reads a line whose header has lost its start, as in `file.go:12] text`.
// Its level and time are not known.
func decodeCutKlog(e *Entry, text []byte) bool {
	start := 0
	for start < min(len(text), maxKlogHeader) && (isDigit(text[start]) || isBlank(text[start]) || text[start] == ':' || text[start] == '.') {
		start++
	}
	word, rest := cutWord(text[start:])
	caller, closed := bytes.CutSuffix(word, []byte("]"))
	if !closed || !isCaller(caller) || caller[0] == '[' {
		return false
	}
	if stamp, _ := readStamp(skipBlanks(text)); stamp.Time != 0 {
		return false
	}
	e.Format, e.Caller = klogText, caller
	e.readKlogBody(rest)
	return true
}

func (e *Entry) readKlogBody(body []byte) {
	if body = skipBlanks(body); !e.readKlogr(body) && !e.readStructured(body) {
		e.Message = e.cutTrailingPairs(body)
	}
	e.useFallbacks()
}

// readKlogr reads `logger "msg"="text" "key"="value"`, where the logger may be missing.
func (e *Entry) readKlogr(body []byte) bool {
	var logger []byte
	if len(body) > 0 && body[0] != '"' {
		logger, body = cutWord(body)
		body = skipBlanks(body)
	}
	if key, _ := cutKey(body); key == nil || body[0] != '"' {
		return false
	}
	if logger = bytes.TrimSuffix(logger, []byte(":")); len(logger) > 0 {
		e.Logger = logger
	}
	e.Format = klogr
	e.takePairs(body)
	return true
}

// readStructured reads `"text" key="value"`.
func (e *Entry) readStructured(body []byte) bool {
	if len(body) == 0 || body[0] != '"' {
		return false
	}
	end := jsonscan.ValueEnd(body, 0)
	if end < 0 {
		return false
	}
	pairs := skipSpace(body[end:])
	if len(pairs) > 0 && !opensWithPair(pairs) {
		return false
	}
	e.Format, e.Message = klogStructured, e.Text(body[:end])
	e.takePairs(pairs)
	// Older releases put the logger's name before the message.
	first, rest := cutWord(e.Message)
	if logger, found := bytes.CutSuffix(first, []byte(":")); found && e.Logger == nil && isLoggerPrefix(logger) {
		e.Logger, e.Message = logger, skipBlanks(rest)
	}
	return true
}

func opensWithPair(text []byte) bool {
	key, _ := cutKey(text)
	if key == nil {
		key, _ = cutTwoWordKey(text)
	}
	return key != nil
}

func isLoggerPrefix(word []byte) bool {
	return bytes.ContainsAny(word, "/.-") || bytes.Contains(word, []byte("ontroller"))
}

// OpensKlog reports whether text begins with klog's header, as in "E0102 15:".
func OpensKlog(text []byte) bool {
	return len(text) > 8 && text[5] == ' ' && text[8] == ':' && allDigits(text[1:5]) &&
		(text[0] == 'I' || text[0] == 'W' || text[0] == 'E' || text[0] == 'F')
}
