package logline

import "bytes"

var (
	logrusText = Format{name: "logrus-text"}
	slogText   = Format{name: "slog-text"}
	logfmt     = Format{name: "logfmt"}
)

// decodeLogfmt reads a line that is all key=value, as logrus, slog and go-kit write it.
func decodeLogfmt(e *Entry, text []byte) bool {
	rest := skipBlanks(text)
	if key, _ := cutKey(rest); key == nil {
		return false
	}
	e.takePairs(rest)
	if e.Message == nil && e.seen.message == nil && e.seen.level == nil {
		return false
	}
	switch {
	case rest[0] == '"':
		e.Format, e.Failed = klogr, e.seen.level == nil // logr gives an error no level
	case bytes.HasPrefix(rest, []byte(`time="`)):
		e.Format = logrusText
	case bytes.HasPrefix(rest, []byte("time=")):
		e.Format = slogText
	default:
		e.Format = logfmt
	}
	e.useFallbacks()
	return true
}

func opensLogfmt(text []byte) bool {
	return hasPrefix(text, "time=", "ts=", "level=", `"level"=`, `"ts"=`)
}

func logfmtStatesDate(text []byte) bool { return hasPrefix(text, "time=", "ts=") }
