package detect

import (
	"slices"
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
	Used float64    `cbor:"Used"`
	Last model.Time `cbor:"Last"`
	// Full is the last pass that found the allowance whole, and Steady the last after a pause.
	Full   model.Time `cbor:"Full"`
	Steady model.Time `cbor:"Steady"`
	// Passes counts from Full, less those that an episode has taken.
	Passes int64     `cbor:"Passes"`
	Load   loadMeter `cbor:"Load"`
	// Sample is the latest raw line, so that a loop has evidence as it opens.
	Sample *model.Evidence `cbor:"Sample,omitempty"`
}

type hotLoopState struct {
	// Critical is the latest pass at a critical load, by any controller.
	Critical model.Time `cbor:"Critical"`
	// Writes are those to the object that the audit log shows between the two times.
	Writes      writerTallies `cbor:"Writes,omitempty"`
	WritesFirst model.Time    `cbor:"WritesFirst,omitempty"`
	WritesLast  model.Time    `cbor:"WritesLast,omitempty"`
	// Newcomer is an image that has had NewcomerPasses in the loop, too few to be blamed.
	Newcomer       string `cbor:"Newcomer,omitempty"`
	NewcomerPasses int    `cbor:"NewcomerPasses,omitempty"`
	// ChildRejections counts the passes whose write to another object was rejected.
	ChildRejections int64 `cbor:"ChildRejections,omitempty"`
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
		loop.HotLoop = o.newHotLoop(at)
		if l.Allowance.Sample != nil {
			loop.Evidence = append(loop.Evidence, *l.Allowance.Sample)
		}
	}
	if loop.Guessed {
		loop.attribute(l.Actor, observation.Source)
		loop.Count = 0 // It counted changes, and passes take over.
	}
	loop.Count += l.Allowance.Passes
	l.Allowance.Passes, l.Allowance.Full = 0, at
	loop.Last, loop.Until, loop.Recovered = at, max(loop.Until, at.Add(limits.Quiet)), false
	loop.loopedIn(observation.Source)
	if critical {
		loop.HotLoop.Critical = at
	}
	if loop.HotLoop.Critical != 0 && at.Sub(loop.HotLoop.Critical) < time.Minute {
		loop.rate(model.SeverityCritical)
	} else {
		loop.rate(model.SeverityWarning)
	}
}

// loopedIn blames an image for the loop. The first passes of the image that mends a loop
// still find the allowance used up, so a new one is given a few.
func (e *episode) loopedIn(source *model.Source) {
	h := e.HotLoop
	if slices.Contains(e.Images, source.Image) {
		return
	}
	if h.Newcomer != source.Image {
		h.Newcomer, h.NewcomerPasses = source.Image, 0
	}
	if h.NewcomerPasses++; len(e.Images) == 0 || h.NewcomerPasses >= minBurst {
		e.noteImage(source)
	}
}

// newHotLoop starts from the writes that led up to the loop.
func (o *object) newHotLoop(at model.Time) *hotLoopState {
	state := &hotLoopState{WritesFirst: at}
	if a := o.Audit; a != nil {
		if last := a.Recent[len(a.Recent)-1].Time; at.Sub(last) <= runPause {
			state.Writes, state.WritesFirst, state.WritesLast = slices.Clone(a.Run), a.RunFirst, last
		}
	}
	return state
}

// hotLoopRejection notes a pass that lost a write.
func (o *object) hotLoopRejection(l *lane, observation *model.Observation) {
	child := *observation.Detail.Rejected
	if loop := o.ongoing(model.TypeHotLoop); loop != nil && loop.Actor == l.Actor && !o.is(child) && !contended(child.Type) {
		loop.HotLoop.ChildRejections++
	}
}

// hotLoopFlips applies the rule to a field that two managers keep flipping. Each flip is
// a pass of one of them, though neither may log it.
func (o *object) hotLoopFlips(observation *model.Observation) {
	flip, limits := observation.Detail.Snapshot.Flip, &o.rules.Thresholds.HotLoop
	if flip == nil || flip.Last <= o.Flipped {
		return
	}
	o.Flipped = flip.Last
	span := flip.Last.Sub(flip.First)
	if span < limits.For || float64(flip.Count) < float64(limits.Allowance)+span.Minutes()*limits.PerMinute {
		return
	}
	loop := o.ongoing(model.TypeHotLoop)
	if loop == nil {
		loop = o.openFromCluster(model.TypeHotLoop, flip.First, observation)
		loop.HotLoop = o.newHotLoop(observation.Time)
		loop.note(observation)
	}
	if loop.Flip = flip; loop.Guessed {
		loop.Count, loop.Last, loop.Until = flip.Count, flip.Last, flip.Last.Add(limits.Quiet)
		loop.rate(model.SeverityWarning)
		if load := limits.Critical; span >= load.For && float64(flip.Count) >= span.Minutes()*float64(load.PerMinute) {
			loop.rate(model.SeverityCritical)
		}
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
