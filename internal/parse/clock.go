package parse

import (
	"bytes"
	"time"

	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/logline"
)

// An observation's Order is its runtime time, or else its line number, which is below
// lineNumbers. For a log that runs newest first, the line number is subtracted from countDown,
// which reverses the order and is still far below any time.
const (
	lineNumbers = 1 << 40
	countDown   = 2 * lineNumbers
)

// clock tracks the times of one source's lines during a batch.
type clock struct {
	// date is the latest time seen that has a year.
	date model.Time
	// guessed is true once a line's year was taken from the wall clock. If a later line states
	// a year, firstDate is its time and guessedBefore its line number.
	guessed       bool
	firstDate     model.Time
	guessedBefore int64

	// latest is the time of the last line that had one, and previous its whole second.
	latest, previous model.Time
	// netForwardSteps counts the steps forwards in time, less the steps backwards.
	netForwardSteps int64
}

// timeOf returns the time of the current line, and records it in the stream's clock.
func (p *Parser) timeOf(own logline.Stamp, record *intake.Record, s *stream) (model.Time, model.Precision) {
	switch {
	case own.Yearless:
		own.Time = p.withYear(own.Time, record.Time, &s.clock)
	case own.Time.Dated():
		if s.guessed && s.date == 0 {
			s.firstDate, s.guessedBefore, s.LastLine = own.Time, record.Number, logline.Nearest(s.LastLine, own.Time)
		}
		s.date = own.Time
	}
	at, precision := lineTime(own, record.Time)
	s.LastLine = max(s.LastLine, at)
	s.step(at)
	return at, precision
}

func (p *Parser) withYear(yearless, runtime model.Time, c *clock) model.Time {
	for _, reference := range [...]model.Time{runtime, p.options.ReferenceTime, c.date} {
		if logline.Plausible(reference) {
			return logline.Nearest(yearless, reference)
		}
	}
	c.guessed = true
	return logline.Latest(yearless, p.options.Now())
}

// step records whether time went forwards or backwards. It compares whole seconds, because
// concurrent goroutines log out of order within one.
func (c *clock) step(at model.Time) {
	second := at / model.Time(time.Second)
	switch {
	case second == 0:
		return
	case c.previous != 0 && second > c.previous:
		c.netForwardSteps++
	case second < c.previous:
		c.netForwardSteps--
	}
	c.latest, c.previous = at, second
}

func (c *clock) newestFirst() bool { return c.netForwardSteps < 0 }

// TimeCorrection returns a function that applies to observations what only later lines could show:
// the year of a source's first lines, and that the source runs newest first. Applying it again
// changes nothing.
func (p *Parser) TimeCorrection() func([]model.Observation) {
	clocks := map[model.ID]*clock{}
	for id, s := range p.streams {
		if s.newestFirst() || s.firstDate != 0 {
			clocks[id] = &s.clock
		}
	}
	if len(clocks) == 0 {
		return func([]model.Observation) {}
	}
	return func(observations []model.Observation) {
		for i := range observations {
			if c := clocks[observations[i].Source.ID()]; c != nil {
				c.correct(&observations[i])
			}
		}
	}
}

func (c *clock) correct(seen *model.Observation) {
	if seen.Order >= lineNumbers || seen.Signature.Action.FromCluster() {
		return
	}
	if seen.Order < c.guessedBefore && seen.Time.Dated() {
		seen.Time = logline.Nearest(seen.Time, c.firstDate)
	}
	if c.newestFirst() {
		seen.Order = countDown - seen.Order
	}
}

// lineTime chooses between a line's own time and the container runtime's. The runtime
// stamps a line just after it is written, which may be in the next second.
func lineTime(own logline.Stamp, runtime model.Time) (model.Time, model.Precision) {
	switch lag := runtime.Sub(own.Time); {
	// A line cannot be written after it was collected. If it seems to be, its clock is wrong
	// or shows a local time east of UTC.
	case (!own.Time.Dated() || lag < -10*time.Minute) && logline.Plausible(runtime):
		return runtime, model.PrecisionFraction
	case own.Time == 0:
		return 0, model.PrecisionNone
	case !own.WholeSeconds:
		return own.Time, model.PrecisionFraction
	case lag >= 0 && lag < 2*time.Second:
		return runtime, model.PrecisionFraction
	default:
		return own.Time, model.PrecisionSecond
	}
}

// SetReferenceTime changes [Options.ReferenceTime] for the records that follow.
func (p *Parser) SetReferenceTime(reference model.Time) { p.options.ReferenceTime = reference }

// FirstDate returns the first full date on any line of sample, or zero.
func FirstDate(sample []byte) model.Time {
	var entry logline.Entry
	for text := range bytes.Lines(sample) {
		if entry.Decode(text); entry.Stamp.Time.Dated() && !entry.Stamp.Yearless {
			return entry.Stamp.Time
		}
	}
	return 0
}
