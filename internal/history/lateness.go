package history

import (
	"time"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// SourceWaitedFor is how long after a source's latest line arrived the server's clock takes over.
	// It is under the two minutes that an alert takes to fire, so that a recording pages nobody.
	SourceWaitedFor = 90 * time.Second
	// Lines that are over ordinaryLag late are taken for a recording, until they have kept
	// arriving for flowingAfter.
	ordinaryLag  = 15 * time.Minute
	flowingAfter = 5 * time.Second
)

// Flow is how a source's lines have been arriving.
type Flow struct {
	// LastLine is the time on its latest line, which arrived at Advanced.
	LastLine, Advanced model.Time
	// Since is when the present run of arrivals began.
	Since model.Time
}

// With returns the flow once a line has arrived. A repeat changes nothing. The store does the same
// in SQL, where replicas meet.
func (f Flow) With(line, now model.Time) Flow {
	if line <= f.LastLine {
		return f
	}
	if now.Sub(f.Advanced) >= SourceWaitedFor {
		f.Since = now
	}
	return Flow{LastLine: line, Advanced: now, Since: f.Since}
}

// lateness is how far a source's clock is behind the server's, until a time.
type lateness struct {
	lag   time.Duration
	until model.Time
	// flowing tells that lines have kept arriving. After one delivery, the source may just have stopped.
	flowing bool
}

func (f Flow) latenessAt(now model.Time) lateness {
	late := lateness{f.Advanced.Sub(f.LastLine), f.Advanced.Add(SourceWaitedFor), f.Advanced.Sub(f.Since) >= flowingAfter}
	if !f.LastLine.Dated() || late.lag <= 0 || now >= late.until || late.lag > ordinaryLag && !late.flowing {
		return lateness{}
	}
	return late
}

// conclude gives a key's result by the clock of the sources of its latest observations.
func (e *Evaluator) conclude(machine *detect.Machine, latest []model.Observation, arrived model.Time) detect.Result {
	var late lateness
	if candidates, pending := machine.Candidates(); candidates > 0 {
		// A source that may have stopped keeps an incident open, but does not hold one back.
		if late = e.latenessOf(latest); !late.flowing && pending > 0 {
			late = lateness{}
		}
	}
	result := machine.Conclude(e.Now.Add(-late.lag), arrived.Add(-late.lag))
	result.Due = late.onServerClock(result.Due)
	return result
}

// latenessOf is that of the slowest source of some observations, whose next lines may be on their way.
func (e *Evaluator) latenessOf(observations []model.Observation) (slowest lateness) {
	if e.FlowOf == nil {
		return slowest
	}
	var previous *model.Source
	for i := range observations {
		if o := &observations[i]; o.Source != previous && o.Signature.Action != model.ActionSnapshot {
			previous = o.Source
			if late := e.FlowOf(o.Source.Workload()).latenessAt(e.Now); late.lag > slowest.lag {
				slowest = late
			}
		}
	}
	return slowest
}

// onServerClock converts a deadline on the source's clock. Zero is no deadline.
func (l lateness) onServerClock(due model.Time) model.Time {
	if due == 0 {
		return 0
	}
	return max(due, min(due.Add(l.lag), l.until))
}
