package demo

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/klauspost/compress/zstd"
)

// The recording is an opening, in which the bugs set in, and then a lap that can be repeated.
const (
	opening = 20 * time.Second
	lap     = 2 * time.Minute
)

// recording is written by `make demo-sample`.
//
//go:embed sample.jsonl.zst
var recording []byte

// entry is a log record, an audit event or a snapshot, and the time at which it was shipped.
type entry struct {
	At     time.Time       `json:"at"`
	Source string          `json:"source"`
	Line   json.RawMessage `json:"line"`

	blanks []blank
}

type sample struct {
	// lapStart is when the opening ends, by the recording's clock.
	lapStart     time.Time
	opening, lap []entry
}

func loadSample() (*sample, error) {
	text, err := zstd.DecodeTo(nil, recording)
	if err != nil {
		return nil, err
	}
	s := &sample{}
	for line := range bytes.Lines(text) {
		var e entry
		if err := json.Unmarshal(line, &e); err != nil {
			return nil, err
		}
		e.blanks = findBlanks(e.Line)
		if s.lapStart.IsZero() {
			s.lapStart = e.At.Truncate(time.Second).Add(opening)
		}
		switch {
		case e.At.Before(s.lapStart):
			s.opening = append(s.opening, e)
		case e.At.Before(s.lapStart.Add(lap)):
			s.lap = append(s.lap, e)
		default:
			return s, nil
		}
	}
	return nil, errors.New("it ends before its lap does")
}

// play returns a body for each source, with what is due from one time up to, but without,
// another. The first lap begins at firstLap.
func (s *sample) play(firstLap, from, to time.Time) map[string][]byte {
	bodies := map[string][]byte{}
	add := func(entries []entry, thisLap time.Time) {
		for _, e := range entries {
			if due := e.At.Add(thisLap.Sub(s.lapStart)); !due.Before(from) && due.Before(to) {
				bodies[e.Source] = append(s.appendMoved(bodies[e.Source], e, firstLap, thisLap), '\n')
			}
		}
	}
	add(s.opening, firstLap)
	for thisLap := later(firstLap, from.Truncate(lap)); thisLap.Before(to); thisLap = thisLap.Add(lap) {
		add(s.lap, thisLap)
	}
	return bodies
}

// appendMoved appends a line as it would read in the lap that begins at thisLap.
func (s *sample) appendMoved(dst []byte, e entry, firstLap, thisLap time.Time) []byte {
	move := func(at time.Time) time.Time {
		// What happened as the bugs set in, such as a condition's last change, happened once.
		if at.Before(s.lapStart.Add(-opening / 2)) {
			return firstLap.Add(at.Sub(s.lapStart)).UTC()
		}
		return thisLap.Add(at.Sub(s.lapStart)).UTC()
	}
	done := 0
	for _, blank := range e.blanks {
		dst = append(dst, e.Line[done:blank.start]...)
		switch blank.kind {
		case blankDate:
			dst = move(time.Unix(blank.value, 0)).AppendFormat(dst, dateLayout)
		case blankUnix:
			dst = strconv.AppendInt(dst, move(time.Unix(blank.value, 0)).Unix(), 10)
		case blankID:
			dst = fmt.Appendf(dst, "%08x", uint32(blank.value^thisLap.Unix()))
		}
		done = blank.end
	}
	return append(dst, e.Line[done:]...)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
