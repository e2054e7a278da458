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

// The recording has an intro, in which the bugs begin, and then a cycle that can be repeated.
const (
	intro = 20 * time.Second
	cycle = 2 * time.Minute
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

	variables []variable
}

type sample struct {
	// cycleStart is when the intro ends, by the recording's clock.
	cycleStart   time.Time
	intro, cycle []entry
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
		e.variables = findVariables(e.Line)
		if s.cycleStart.IsZero() {
			s.cycleStart = e.At.Truncate(time.Second).Add(intro)
		}
		switch {
		case e.At.Before(s.cycleStart):
			s.intro = append(s.intro, e)
		case e.At.Before(s.cycleStart.Add(cycle)):
			s.cycle = append(s.cycle, e)
		default:
			return s, nil
		}
	}
	return nil, errors.New("it ends before its lap does")
}

// play returns a body for each source, with the lines that are due in [from, to). The first cycle
// begins at firstCycle.
func (s *sample) play(firstCycle, from, to time.Time) map[string][]byte {
	bodies := map[string][]byte{}
	add := func(entries []entry, thisCycle time.Time) {
		for _, e := range entries {
			if due := e.At.Add(thisCycle.Sub(s.cycleStart)); !due.Before(from) && due.Before(to) {
				bodies[e.Source] = append(s.appendMoved(bodies[e.Source], e, firstCycle, thisCycle), '\n')
			}
		}
	}
	add(s.intro, firstCycle)
	for thisCycle := later(firstCycle, from.Truncate(cycle)); thisCycle.Before(to); thisCycle = thisCycle.Add(cycle) {
		add(s.cycle, thisCycle)
	}
	return bodies
}

// appendMoved appends a line as it would read in the cycle that begins at thisCycle.
func (s *sample) appendMoved(dst []byte, e entry, firstCycle, thisCycle time.Time) []byte {
	move := func(at time.Time) time.Time {
		// Times from early in the intro, such as a condition's last change, are the same in every
		// cycle.
		if at.Before(s.cycleStart.Add(-intro / 2)) {
			return firstCycle.Add(at.Sub(s.cycleStart)).UTC()
		}
		return thisCycle.Add(at.Sub(s.cycleStart)).UTC()
	}
	done := 0
	for _, variable := range e.variables {
		dst = append(dst, e.Line[done:variable.start]...)
		switch variable.kind {
		case variableDate:
			dst = move(time.Unix(variable.value, 0)).AppendFormat(dst, dateLayout)
		case variableUnix:
			dst = strconv.AppendInt(dst, move(time.Unix(variable.value, 0)).Unix(), 10)
		case variableID:
			dst = fmt.Appendf(dst, "%08x", uint32(variable.value^thisCycle.Unix()))
		}
		done = variable.end
	}
	return append(dst, e.Line[done:]...)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
