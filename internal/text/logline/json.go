package logline

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
)

// decodeJSON reads one JSON object, as far as it is whole.
func decodeJSON(e *Entry, text []byte) bool {
	members := jsonscan.Object(text)
	start := members.Offset()
	for from := start; members.Next(); from = members.Offset() {
		e.take(members.Key, members.Value, from, members.Offset())
	}
	if members.Offset() == start {
		return false
	}
	e.Format = e.jsonFormat()
	if e.Format == KlogJSON && e.Field("v") == nil {
		e.Failed = true // klog gives every line but an error its verbosity
	}
	e.useFallbacks()
	return true
}

// jsonFormat tells the libraries apart by their default keys.
func (e *Entry) jsonFormat() Format {
	for _, field := range e.Fields {
		switch {
		case bytes.HasPrefix(field.Key, []byte("knative.dev/")):
			return Knative
		case string(field.Key) == "ecs.version":
			return ECS
		}
	}
	timeKey, level := string(e.seen.timeKey), e.seen.level
	switch {
	case level == nil && timeKey == "ts" && (e.Field("v") != nil || e.Field("err") != nil && e.Caller != nil):
		return KlogJSON
	case len(level) == 0:
		return OtherJSON
	case timeKey == "ts" || timeKey == "T" || e.Logger != nil:
		return ZapJSON
	case timeKey != "time":
		return OtherJSON
	case e.Message == nil:
		return Zerolog
	case isUpper(level[0]):
		return SlogJSON
	}
	return LogrusJSON
}

// opensJSON tells a JSON log line from the fields that follow a message.
func opensJSON(text []byte) bool {
	if len(text) == 0 || text[0] != '{' {
		return false
	}
	return hasPrefix(text, `{"level":`, `{"severity":`, `{"ts":`, `{"log.level":`) ||
		contains(text, `"level":"`) && contains(text, `"ts":`) ||
		contains(text, `"msg":`, `"message":`) && contains(text, `"level":`, `"severity":`, `"ts":`, `"time":`, `timestamp":`, `"logger":`)
}

func jsonStatesDate(text []byte) bool { return contains(text, `"ts":`, `"time":`, `timestamp":`) }
