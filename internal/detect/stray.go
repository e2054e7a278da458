package detect

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// clockSlack is how far ahead of the judge's clock a line may be and still be believed.
const clockSlack = 5 * time.Minute

// SetWindow tells the machine which times it can judge: from floor, before which the
// evidence has been folded away, until just after now. Other lines are counted, and
// open or end nothing. It returns the floor, which a checkpoint may have raised.
func (m *Machine) SetWindow(floor, now model.Time) model.Time {
	m.floor, m.horizon = max(m.floor, floor), now.Add(clockSlack)
	return m.floor
}

// isStray reports whether a time is out of range. A log that is ahead as a whole is in
// order with itself, so it is judged.
func (m *Machine) isStray(o *object, at model.Time) bool {
	return at < m.floor || at > m.horizon && o.First != 0 && o.First <= m.horizon
}

// countStray counts an observation in a shadow of the object, where no rule sees it.
func (o *object) countStray(l *lane, observation *model.Observation) {
	if o.Strays == nil {
		o.Strays = &object{}
	}
	shadow := o.Strays
	shadow.identity, shadow.rules = o.identity, o.rules
	if l != nil {
		at := slices.IndexFunc(shadow.Lanes, func(other *lane) bool { return other.Actor == l.Actor })
		if at < 0 {
			at, shadow.Lanes = len(shadow.Lanes), append(shadow.Lanes, &lane{Actor: l.Actor})
		}
		l = shadow.Lanes[at]
	}
	for _, other := range shadow.Lanes {
		other.thresholds, other.ignored = &o.rules.Thresholds, true
	}
	shadow.observe(l, observation)
	shadow.Episodes = nil
}

// allLanes includes those that count strays.
func (o *object) allLanes() []*lane {
	if o.Strays == nil {
		return o.Lanes
	}
	return slices.Concat(o.Lanes, o.Strays.Lanes)
}

const (
	// A few observations that are this far beyond many others have a wrong clock.
	wildJump    = 300 * 24 * time.Hour
	wildAtMost  = 4
	saneAtLeast = 12
)

// lastSaneLine is the time of the last line, leaving out one whose clock is years ahead.
func lastSaneLine(batches []model.Batch) (last model.Time) {
	for _, batch := range batches {
		for _, stats := range batch.Sources {
			last = max(last, stats.LastLine)
		}
	}
	var wild, sane int
	var lastSane model.Time
	cutoff := last.Add(-wildJump)
	for _, batch := range batches {
		for _, entry := range batch.Entries {
			for i := range entry.Observations {
				if at := entry.Observations[i].Time; at > cutoff {
					wild++
				} else if at.Dated() {
					sane, lastSane = sane+1, max(lastSane, at)
				}
				if wild > wildAtMost {
					return last
				}
			}
		}
		for _, stats := range batch.Sources {
			if stats.LastLine <= cutoff {
				lastSane = max(lastSane, stats.LastLine)
			}
		}
	}
	if sane < saneAtLeast {
		return last
	}
	return lastSane
}
