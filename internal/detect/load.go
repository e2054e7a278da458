package detect

import (
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// loadMeter tells whether events have held a rate, minute after minute.
type loadMeter struct {
	// Since starts the run of minutes that each met the rate, and Minute is the one being counted.
	Since  model.Time `cbor:"Since"`
	Minute model.Time `cbor:"Minute"`
	Events int        `cbor:"Events"`
}

// add counts one event, and reports whether the load has now been held for long enough.
func (m *loadMeter) add(at model.Time, load Load) bool {
	switch elapsed := at.Sub(m.Minute); {
	case m.Events == 0, elapsed >= 2*time.Minute, elapsed >= time.Minute && m.Events < load.PerMinute:
		*m = loadMeter{Since: at, Minute: at}
	case elapsed >= time.Minute:
		m.Minute, m.Events = m.Minute.Add(time.Minute), 0
	}
	m.Events++
	return m.Minute.Sub(m.Since) >= load.For
}
