package logline

import "bytes"

// jsonDialect describes the JSON lines of one logging library.
type jsonDialect struct {
	format Format
	// matches reports whether a line is of this dialect. The entry has been read with the
	// common keys of [headerOf]. It may test which fields there are, but not their values.
	matches func(e *Entry) bool
	// opening is optional. It is how the dialect's lines begin, which shows that the text
	// before them is a prefix.
	opening string
	// headers is optional. It holds the dialect's own keys for the time, the message and so on.
	headers map[string]header
	// failed is optional. It recognises an error in a dialect that writes no level.
	failed func(e *Entry) bool
}

// jsonDialects are tried in order, and the first that matches names the line's format.
var jsonDialects = []jsonDialect{
	{format: Format{name: "knative", zap: true}, matches: isKnative, opening: `{"severity":`},
	{format: Format{name: "ecs"}, matches: isECS, opening: `{"log.level":`},
	{format: Format{name: "klog-json", klog: true}, matches: isKlogJSON, opening: `{"ts":`, failed: lacksVerbosity},
	{format: Format{name: "zap-json", zap: true}, matches: isZapJSON, opening: `{"level":`},
	{format: tracingJSON, matches: isTracingJSON, headers: map[string]header{"fields": nestedHeader, "span": spansHeader, "spans": spansHeader}},
	{format: Format{name: "quarkus-json"}, matches: isQuarkusJSON, headers: map[string]header{"mdc": nestedHeader}},
	{format: Format{name: "zerolog"}, matches: isZerolog},
	{format: Format{name: "slog-json"}, matches: isSlogJSON},
	{format: Format{name: "logrus-json"}, matches: hasTimeAndLevel},
}

// otherJSON is any JSON object that matches no dialect.
var otherJSON = jsonDialect{format: Format{name: "json"}}

func dialectOf(e *Entry) *jsonDialect {
	for i := range jsonDialects {
		if jsonDialects[i].matches(e) {
			return &jsonDialects[i]
		}
	}
	return &otherJSON
}

const ecsKey = "ecs.version"

// isKnative looks for one of Knative's keys. If ECS's key comes first, the line is ECS.
func isKnative(e *Entry) bool {
	for i := range e.Fields {
		if key := e.Fields[i].Key; bytes.HasPrefix(key, []byte("knative.dev/")) || string(key) == ecsKey {
			return string(key) != ecsKey
		}
	}
	return false
}

func isECS(e *Entry) bool { return e.Field(ecsKey) != nil }

func isKlogJSON(e *Entry) bool {
	return e.seen.level == nil && string(e.seen.timeKey) == "ts" && (e.Field("v") != nil || e.Field("err") != nil && e.Caller != nil)
}

// lacksVerbosity recognises klog's errors, which are its only lines without a verbosity.
func lacksVerbosity(e *Entry) bool { return e.Field("v") == nil }

func isZapJSON(e *Entry) bool {
	return len(e.seen.level) > 0 && (string(e.seen.timeKey) == "ts" || string(e.seen.timeKey) == "T" || e.Logger != nil)
}

func isTracingJSON(e *Entry) bool {
	return len(e.seen.level) > 0 && e.Message == nil && string(e.seen.timeKey) == "timestamp" &&
		(e.Field("spans") != nil || e.Field("span") != nil || e.Field("fields") != nil && e.Field("target") != nil)
}

func isQuarkusJSON(e *Entry) bool {
	return e.Message == nil && e.Field("mdc") != nil && e.Field("loggerName") != nil
}

func isZerolog(e *Entry) bool { return hasTimeAndLevel(e) && e.Message == nil }

func isSlogJSON(e *Entry) bool { return hasTimeAndLevel(e) && isUpper(e.seen.level[0]) }

func hasTimeAndLevel(e *Entry) bool { return len(e.seen.level) > 0 && string(e.seen.timeKey) == "time" }
