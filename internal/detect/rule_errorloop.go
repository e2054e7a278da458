package detect

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

type errorLoopState struct {
	Panic bool `cbor:"Panic"`
}

// errorLoopFailure applies the error-loop rule to a line that tells of a failure.
func (o *object) errorLoopFailure(l *lane, p *pass, observation *model.Observation) {
	at, limits, run := observation.Time, &l.thresholds.ErrorLoop, l.Record.Streak
	panicked := observation.Signature.Action == model.ActionPanic
	looping := p != nil && p.InStreak && run != nil && run.Passes >= limits.Passes && run.Last.Sub(run.First) >= limits.For

	e := o.ongoing(model.TypeErrorLoop)
	switch {
	case e != nil && e.Actor != l.Actor, e == nil && !looping && !panicked:
		return
	case e == nil:
		e = o.open(model.TypeErrorLoop, l, at, observation.Source)
		e.ErrorLoop, e.Count, e.Untimed = &errorLoopState{}, 1, observation.Signature.Precision == model.PrecisionNone
		if looping {
			e.First, e.Count, e.Evidence = run.First, run.Passes, slices.Clone(run.Evidence)
		}
	case p != nil && !p.Told:
		e.Count++
	}
	switch {
	case panicked && (!e.ErrorLoop.Panic || e.Site == ""):
		e.ErrorLoop.Panic, e.Error, e.Site = true, observation.Detail.Error, observation.Detail.Site
	case looping && !e.ErrorLoop.Panic:
		e.Error, e.Site = run.Error, run.Site
	}
	e.Last, e.Until = at, at.Add(limits.Quiet)
	e.rate(model.SeverityWarning)
	e.note(observation)
}
