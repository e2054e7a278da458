package logline

import (
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// header is a part of an entry that the logging library writes itself.
type header uint8

const (
	notHeader header = iota
	timeHeader
	levelHeader
	loggerHeader
	callerHeader
	messageHeader
	stackHeader
	// A fallback header is used if the line lacks the proper one. It also stays a field.
	fallbackMessageHeader
	fallbackLoggerHeader
	fallbackCallerHeader
	// nestedHeader holds an object of further fields, and spansHeader tracing's spans.
	nestedHeader
	spansHeader
)

// headerOf returns the header that a key stands for. The single letters are those of zap's
// development mode.
func headerOf(key []byte) header {
	switch string(key) {
	case "ts", "time", "timestamp", "@timestamp", "eventTime", "T", "t":
		return timeHeader
	case "level", "severity", "log.level", "lvl", "@level", "L":
		return levelHeader
	case "logger", "log.logger", "@module", "N":
		return loggerHeader
	case "caller", "C":
		return callerHeader
	case "msg", "@message", "M":
		return messageHeader
	case "stacktrace", "error.stack_trace", "S":
		return stackHeader
	case "message":
		return fallbackMessageHeader
	case "component", "queue":
		return fallbackLoggerHeader
	case "source", "file", "pos":
		return fallbackCallerHeader
	}
	return notHeader
}

// headers holds the raw headers that have been seen while decoding a line.
type headers struct {
	timeKey, level          []byte
	message, logger, caller []byte
	// stamp is the line from its time onwards, where the time has no key. A decoder sets it
	// to let the time vary: see [Entry.StampSpan].
	stamp []byte
	// ownHeaders are those of the line's JSON dialect.
	ownHeaders map[string]header
}

// take stores one key and value, which span text[from:to], as a header or a field. If a
// header's key is repeated, the first is the header and the others are fields.
func (e *Entry) take(header header, key, value []byte, from, to int) {
	seen := &e.seen
	switch {
	case header == notHeader:
		e.add(key, value)
	case header == timeHeader && e.Stamp.Time == 0:
		e.Stamp, seen.timeKey = wholeStamp(jsonscan.Bare(value)), key
	case header == levelHeader && seen.level == nil:
		seen.level = jsonscan.Bare(value)
		_, failed := readLevel(seen.level)
		e.Failed = e.Failed || failed
	case header == loggerHeader && e.Logger == nil:
		e.Logger = e.Text(value)
	case header == callerHeader && e.Caller == nil:
		e.Caller = e.Text(value)
	case header == messageHeader && e.Message == nil:
		e.Message = e.Text(value)
	case header == nestedHeader || header == spansHeader:
		e.takeNested(header, value)
	case header == stackHeader:
		e.stack, e.stackFrom, e.stackTo = value, from, to
	default:
		switch {
		case header == fallbackMessageHeader && seen.message == nil:
			seen.message = value
		case header == fallbackLoggerHeader && seen.logger == nil && value[0] == '"':
			seen.logger = value
		case header == fallbackCallerHeader && seen.caller == nil:
			seen.caller = e.callerIn(value)
		}
		e.add(key, value)
	}
}

// useFallbacks fills the headers that the line lacked.
func (e *Entry) useFallbacks() {
	if e.Message == nil {
		e.Message = e.Text(e.seen.message)
	}
	if e.Logger == nil {
		e.Logger = e.Text(e.seen.logger)
	}
	if e.Caller == nil {
		e.Caller = e.seen.caller
	}
}

// callerIn reads "file.go:12" or slog's {"file": "file.go", "line": 12}, else gives nil.
func (e *Entry) callerIn(value []byte) []byte {
	caller := jsonscan.Bare(value)
	if value[0] == '{' {
		var file, line []byte
		for members := jsonscan.Object(value); members.Next(); {
			switch string(members.Key) {
			case "file":
				file = jsonscan.Bare(members.Value)
			case "line":
				line = members.Value
			}
		}
		start := len(e.unescaped)
		e.unescaped = append(append(append(e.unescaped, file...), ':'), line...)
		caller = e.unescaped[start:]
	}
	if !isCaller(caller) {
		return nil
	}
	return caller
}
