package demo

import (
	"bytes"
	"strconv"
	"time"
)

const dateLayout = "2006-01-02T15:04:05"

type variableKind int

const (
	variableDate variableKind = iota // RFC 3339, up to the seconds.
	variableUnix                     // The seconds of a Unix time in nanoseconds.
	variableID                       // The first eight digits of a pass's or an audit event's id.
)

// variable is a part of a line that differs from one cycle to the next.
type variable struct {
	kind       variableKind
	start, end int
	// value is the Unix time or the number that was recorded.
	value int64
}

// findVariables looks at the start of each JSON value, also within a quoted log line.
func findVariables(line []byte) (variables []variable) {
	for i, c := range line {
		if c != '"' && c != ':' {
			continue
		}
		start := i + 1
		before, rest := line[:start], line[start:]
		if len(rest) < len(dateLayout) {
			break
		}
		switch {
		case rest[4] == '-' && rest[10] == 'T':
			if at, err := time.Parse(dateLayout, string(rest[:len(dateLayout)])); err == nil {
				variables = append(variables, variable{variableDate, start, start + len(dateLayout), at.Unix()})
			}
		case bytes.HasSuffix(before, []byte(`"time":`)):
			if seconds, err := strconv.ParseInt(string(rest[:10]), 10, 64); err == nil {
				variables = append(variables, variable{variableUnix, start, start + 10, seconds})
			}
		case bytes.HasSuffix(before, []byte(`reconcileID\":\"`)), bytes.HasSuffix(before, []byte(`"auditID":"`)):
			if number, err := strconv.ParseInt(string(rest[:8]), 16, 64); err == nil {
				variables = append(variables, variable{variableID, start, start + 8, number})
			}
		}
	}
	return variables
}
