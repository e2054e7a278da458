package logline

import (
	"bytes"
	"time"

	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

var zapConsole = Format{name: "zap-console", zap: true}

// maxFieldAttempts bounds how many objects in a message are tried as the entry's
// fields, and so keeps the cost of a line linear.
const maxFieldAttempts = 8

// decodeConsole reads zap's console layout: time, level, logger, caller, message and
// fields as JSON, with a stack trace on the following lines. Only the level and the
// message are always there, and the tabs between the columns may have become spaces.
func decodeConsole(e *Entry, text []byte) bool {
	rest := skipBlanks(text)
	stamp, width := readStamp(rest)
	written := rest[:width]
	level, rest := cutWord(skipBlanks(rest[width:]))
	level = uncoloured(level)
	known, failed := readLevel(level)
	tabbed := len(rest) > 0 && rest[0] == '\t'
	if !known || !tabbed && !isConsoleLevel(written, level, rest) {
		return false
	}
	e.Format, e.Stamp, e.Failed = zapConsole, stamp, failed
	e.seen.stamp = written
	columns, stack := e.cutFields(rest)
	if len(stack) > 0 {
		e.stack, e.stackFrom, e.stackTo = stack, len(text)-len(stack), len(text)
	}
	if len(e.Fields) == 0 && len(stack) == 0 {
		columns = e.cutTrailingPairs(columns)
	}
	e.readColumns(bytes.TrimSpace(columns), tabbed)
	return true
}

// isConsoleLevel reports whether a level that no tab follows is zap's. It could also belong to
// another layout, or be the first word of a message such as "error syncing".
func isConsoleLevel(stamp, level, rest []byte) bool {
	if bytes.Contains(rest, []byte(` {"`)) && (isUpper(level[1]) || len(stamp) > 0) {
		return true
	}
	if len(level) <= len("ERR") || bytes.IndexByte(stamp, ' ') >= 0 || bytes.IndexByte(rest, '=') >= 0 && len(stamp) == 0 {
		return false
	}
	return bytes.HasPrefix(rest, []byte("  ")) || len(stamp) > 0 && !isUpper(level[0]) || isUpper(level[1])
}

// cutFields reads the JSON object that ends a line, and returns what stands before and
// after it. The message may itself hold objects and line breaks.
func (e *Entry) cutFields(text []byte) (before, after []byte) {
	for from, attempt := 0, 0; attempt < maxFieldAttempts; attempt++ {
		at := bytes.Index(text[from:], []byte(`{"`))
		if at < 0 {
			break
		}
		at += from
		members := jsonscan.Object(text[at:])
		for members.Next() {
			e.add(members.Key, members.Value)
		}
		from = at + members.Offset()
		if at > 0 && isBlank(text[at-1]) {
			if !members.Closed() && len(e.Fields) > 0 {
				return text[:at], fromLineBreak(text[from:]) // The line was cut off.
			}
			if after := skipBlanks(text[from:]); len(after) == 0 || after[0] == '\n' || after[0] == '\r' {
				return text[:at], after
			}
		}
		e.Fields = e.Fields[:0]
	}
	after = fromLineBreak(text)
	return text[:len(text)-len(after)], after
}

// readColumns takes the logger and the caller off the front of the message.
func (e *Entry) readColumns(text []byte, tabbed bool) {
	for {
		word, gap := cutWord(text)
		rest := skipBlanks(gap)
		isColumn := len(gap) > 0 && gap[0] == '\t' || !tabbed && len(gap)-len(rest) > 1
		switch {
		case len(rest) > 0 && e.Caller == nil && (isColumn || !tabbed) && isCaller(word):
			e.Caller = word
		case len(rest) > 0 && e.Logger == nil && (isColumn || !tabbed && e.Caller == nil && looksLikeLogger(word, rest)):
			e.Logger = word
		default:
			e.Message = text
			return
		}
		text = rest
	}
}

func isCaller(word []byte) bool {
	file := bytes.TrimRight(word, "0123456789")
	return len(file) < len(word) && bytes.HasSuffix(file, []byte(".go:"))
}

// looksLikeLogger reports whether a word that only one space follows is a logger's name, and
// not the message's first word. A name has punctuation in it, or is a lower-case noun before a
// capital letter.
func looksLikeLogger(word, rest []byte) bool {
	if len(word) < 2 || !isLetter(word[0]) || !isLetter(word[len(word)-1]) && !isDigit(word[len(word)-1]) {
		return false
	}
	switch string(word) {
	case "controller", "events":
		return true
	case "start", "begin", "end", "finish", "sync", "reconcile", "error":
		return false
	}
	if bytes.ContainsAny(word, "._-/") {
		return true
	}
	isVerb := bytes.HasSuffix(word, []byte("ing")) || bytes.HasSuffix(word, []byte("ed")) || bytes.HasSuffix(word, []byte("ly"))
	return !isVerb && word[0] >= 'a' && rest[0] >= 'A' && rest[0] <= 'Z'
}

// uncoloured removes the escape sequences that zap's colour encoders put around a level.
func uncoloured(word []byte) []byte {
	if len(word) == 0 || word[0] != '\x1b' {
		return word
	}
	_, word, _ = bytes.Cut(word, []byte("m"))
	word, _, _ = bytes.Cut(word, []byte("\x1b"))
	return word
}

// opensConsole recognises a time with a level or a tab after it, or a level and a tab.
func opensConsole(text []byte) bool {
	switch {
	case OpensDate(text):
		end := TimeEnd(text)
		return end > 0 && (OpensLevel(text[end:]) || hasPrefix(text[end:], "\t"))
	case OpensEpoch(text):
		return OpensLevel(bytes.TrimLeft(text, "0123456789.e+"))
	}
	return hasPrefix(text, "INFO\t", "ERROR\t", "DEBUG\t")
}

// opensTimeAndLevel recognises an RFC 3339 time with a level after it.
func opensTimeAndLevel(text []byte) bool {
	if !OpensDate(text) {
		return false
	}
	end := len(time.DateOnly)
	for end < len(text) && text[end] > ' ' {
		end++
	}
	return end < len(text) && OpensLevel(text[end:]) && TimeEnd(text) == end
}
