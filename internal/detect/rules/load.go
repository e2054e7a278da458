package rules

import (
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Load is a rate that is held for a time.
type Load struct {
	PerMinute int           `yaml:"per_minute"`
	For       time.Duration `yaml:"for"`
}

// loadMeter tells whether something has kept up a rate, minute after minute.
type loadMeter struct {
	// Since is the start of the run of minutes that each met the rate.
	Since model.Time `cbor:"Since"`
	// Minute is the start of the current minute, which has had Count so far.
	Minute model.Time `cbor:"Minute"`
	Count  int        `cbor:"Events"`
}

// add counts one more, and reports whether the load has now been held for long enough.
func (m *loadMeter) add(at model.Time, load Load) bool {
	switch elapsed := at.Sub(m.Minute); {
	case m.Count == 0, elapsed >= 2*time.Minute, elapsed >= time.Minute && m.Count < load.PerMinute:
		*m = loadMeter{Since: at, Minute: at}
	case elapsed >= time.Minute:
		m.Minute, m.Count = m.Minute.Add(time.Minute), 0
	}
	m.Count++
	return m.Minute.Sub(m.Since) >= load.For
}
