package detect

import (
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// A pause this long breaks a run of passes: two bursts are not one minute of looping.
	runPause = 30 * time.Second
	// Bursts that keep the allowance used up for this many times the threshold are a loop even so.
	burstPatience = 3
)

// allowance is a token bucket over one controller's passes.
type allowance struct {
	// Used is how much of the allowance is gone, as of Last.
	Used float64
	Last model.Time
	// Full is the last pass that found the allowance whole, and Steady the last after a pause.
	Full, Steady model.Time
	// Passes counts from Full, less those that an episode has taken.
	Passes int64
	Load   loadMeter
	// Sample is the latest raw line, so that a loop has evidence as it opens.
	Sample *model.Evidence `cbor:",omitempty"`
}

type hotLoopState struct {
	// Critical is the latest pass at a critical load, by any controller.
	Critical model.Time
}

// spend takes one pass from the allowance, and reports whether there was none to take.
func (a *allowance) spend(at model.Time, limits *HotLoopThresholds) (exhausted bool) {
	pause := at.Sub(a.Last)
	if a.Used -= pause.Minutes() * limits.PerMinute; a.Used <= 0 {
		a.Used, a.Full, a.Steady, a.Passes = 0, at, at, 0
	} else if pause > max(runPause, time.Duration(2*float64(time.Minute)/limits.PerMinute)) {
		a.Steady = at
	}
	a.Last = at
	a.Passes++
	exhausted = a.Used+1 > float64(limits.Allowance)
	a.Used = min(a.Used+1, float64(limits.Allowance))
	return exhausted
}

func (a *allowance) sustained(limits *HotLoopThresholds) bool {
	return a.Last.Sub(a.Steady) >= limits.For || a.Last.Sub(a.Full) >= burstPatience*limits.For
}

// hotLoopPass applies the hot-loop rule to a new pass. Each controller has its own
// allowance, but an object has one loop however many controllers it drags along.
func (o *object) hotLoopPass(l *lane, observation *model.Observation) {
	at, limits := observation.Time, &l.thresholds.HotLoop
	exhausted := l.Allowance.spend(at, limits)
	critical := l.Allowance.Load.add(at, limits.Critical)
	loop := o.ongoing(model.TypeHotLoop)
	if !exhausted {
		if loop != nil && loop.Actor == l.Actor {
			loop.Recovered = true
		}
		return
	}
	if loop == nil {
		if !l.Allowance.sustained(limits) {
			return
		}
		loop = o.open(model.TypeHotLoop, l, l.Allowance.Full, observation.Source)
		loop.HotLoop = &hotLoopState{}
		if l.Allowance.Sample != nil {
			loop.Evidence = append(loop.Evidence, *l.Allowance.Sample)
		}
	}
	loop.Count += l.Allowance.Passes
	l.Allowance.Passes, l.Allowance.Full = 0, at
	loop.Last, loop.Until, loop.Recovered = at, max(loop.Until, at.Add(limits.Quiet)), false
	loop.noteImage(observation.Source)
	if critical {
		loop.HotLoop.Critical = at
	}
	if loop.HotLoop.Critical != 0 && at.Sub(loop.HotLoop.Critical) < time.Minute {
		loop.rate(model.SeverityCritical)
	} else {
		loop.rate(model.SeverityWarning)
	}
}

// hotLoopLine offers a pass's raw line as evidence.
func (o *object) hotLoopLine(l *lane, observation *model.Observation) {
	if loop := o.ongoing(model.TypeHotLoop); loop != nil && !loop.Recovered && !l.ignored {
		loop.note(observation)
	} else if l.Allowance.Used > 2 {
		sample := evidenceOf(observation)
		l.Allowance.Sample = &sample
	} else {
		l.Allowance.Sample = nil
	}
}
