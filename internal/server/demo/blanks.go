package demo

import (
	"bytes"
	"strconv"
	"time"
)

const dateLayout = "2006-01-02T15:04:05"

type blankKind int

const (
	blankDate blankKind = iota // RFC 3339, up to the seconds.
	blankUnix                  // The seconds of a Unix time in nanoseconds.
	blankID                    // The first eight digits of a pass's or an audit event's id.
)

// blank is a part of a line that differs from one lap to the next.
type blank struct {
	kind       blankKind
	start, end int
	// value is the Unix time or the number that was recorded.
	value int64
}

// findBlanks looks at the start of each JSON value, also within a quoted log line.
func findBlanks(line []byte) (blanks []blank) {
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
				blanks = append(blanks, blank{blankDate, start, start + len(dateLayout), at.Unix()})
			}
		case bytes.HasSuffix(before, []byte(`"time":`)):
			if seconds, err := strconv.ParseInt(string(rest[:10]), 10, 64); err == nil {
				blanks = append(blanks, blank{blankUnix, start, start + 10, seconds})
			}
		case bytes.HasSuffix(before, []byte(`reconcileID\":\"`)), bytes.HasSuffix(before, []byte(`"auditID":"`)):
			if number, err := strconv.ParseInt(string(rest[:8]), 16, 64); err == nil {
				blanks = append(blanks, blank{blankID, start, start + 8, number})
			}
		}
	}
	return blanks
}
