package logline

import (
	"bytes"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

var logrusTerminal = Format{name: "logrus-terminal"}

// decodeLogrusTerminal reads `INFO[0312] text  key=value`. The brackets hold a date, or
// the seconds since the process started.
func decodeLogrusTerminal(e *Entry, text []byte) bool {
	const levelWidth = len("INFO")
	rest := skipBlanks(text)
	if len(rest) <= levelWidth || rest[levelWidth] != '[' {
		return false
	}
	known, failed := readLevel(rest[:levelWidth])
	clock, rest, closed := bytes.Cut(rest[levelWidth+1:], []byte("]"))
	if !known || !closed {
		return false
	}
	e.Format, e.Failed, e.Stamp = logrusTerminal, failed, wholeStamp(clock)
	e.seen.stamp = clock
	if len(clock) > 0 && len(clock) < 9 && number(clock) >= 0 {
		e.Stamp = Stamp{Time: model.Time(time.Second) * model.Time(1+number(clock)), WholeSeconds: true}
	}
	e.Message = e.cutTrailingPairs(e.cutCaller(skipBlanks(rest)))
	e.useFallbacks()
	return true
}

// opensLogrusTerminal recognises "INFO[0012]".
func opensLogrusTerminal(text []byte) bool {
	return len(text) > 5 && text[4] == '[' && isDigit(text[5]) && hasPrefix(text, "INFO", "WARN", "ERRO", "DEBU", "TRAC", "FATA")
}
