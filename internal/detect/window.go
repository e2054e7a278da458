package detect

import (
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// maxClockSkew is how far ahead of the clock a line may be and still reach the rules.
const maxClockSkew = 5 * time.Minute

// window is the span of time whose observations reach the rules. The others are only counted.
type window struct {
	from, until model.Time
}

// SetWindow limits the rules to the observations from a time until just after now. Earlier
// ones can no longer be put in order, because retention has removed their neighbours. It
// returns the window's start, which is later than from if the checkpoint says so.
func (m *Machine) SetWindow(from, now model.Time) model.Time {
	m.window = window{from: max(m.window.from, from), until: now.Add(maxClockSkew)}
	return m.window.from
}

// excludes reports whether a time is out of the window. A log that is ahead from its first
// line on is in order with itself, so it is not excluded.
func (w window) excludes(o *rules.Object, at model.Time) bool {
	return at < w.from || at > w.until && o.First != 0 && o.First <= w.until
}

// A file is evaluated as of its last line. One line with a wrong year would make every
// incident look long over, so a few observations far beyond all the others are passed over.
const (
	outlierGap  = 300 * 24 * time.Hour
	maxOutliers = 4
	// minOrdinary is how many other observations it takes to call those few wrong.
	minOrdinary = 12
)

// LastLineTime is the time of the last line that is no outlier.
func (e Evidence) LastLineTime() (last model.Time) {
	for _, stats := range e.Sources {
		last = max(last, stats.LastLine)
	}
	var outliers, ordinary int
	var lastOrdinary model.Time
	cutoff := last.Add(-outlierGap)
	for o := range e.observations {
		if o.Time > cutoff {
			outliers++
		} else if o.Time.Dated() {
			ordinary, lastOrdinary = ordinary+1, max(lastOrdinary, o.Time)
		}
		if outliers > maxOutliers {
			return last
		}
	}
	for _, stats := range e.Sources {
		if stats.LastLine <= cutoff {
			lastOrdinary = max(lastOrdinary, stats.LastLine)
		}
	}
	if ordinary < minOrdinary {
		return last
	}
	return lastOrdinary
}
