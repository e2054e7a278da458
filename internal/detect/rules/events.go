package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// An object keeps its latest keptWarnings reasons, and the latest keptRepeats Events of each.
	keptWarnings = 4
	keptRepeats  = 16
	// eventsLive is how long the API server keeps an Event.
	eventsLive = time.Hour
	// A step that comes within stepAfter of a Warning may be of the same pass, and one that came
	// routineSteps times among the Warnings is a part of each failing pass.
	stepAfter    = time.Minute
	routineSteps = 3
)

// eventHistory is what Kubernetes Events have told of an object.
type eventHistory struct {
	Warnings []*warning `cbor:"Warnings,omitempty"`
	// Steps are the Normal Events that tell of a step that went well, kept by reason as Warnings are.
	Steps []*warning `cbor:"Steps,omitempty"`
	// Succeeded is the latest success that is known, from an Event, the log or status.
	Succeeded model.Time `cbor:"Succeeded,omitempty"`
}

// warning is the Warnings of one reason. A message with a varying part makes many Events of one.
type warning struct {
	// Latest is the Event that repeated last, with the time of that in Last.
	Latest   model.Event    `cbor:"Latest"`
	Evidence model.Evidence `cbor:"Evidence"`
	Repeats  []repeats      `cbor:"Repeats"`
}

// repeats is how often one Event has come.
type repeats struct {
	ID    model.ID   `cbor:"ID"`
	Count int64      `cbor:"Count"`
	First model.Time `cbor:"First"`
	Last  model.Time `cbor:"Last"`
}

// observeEvent takes an Event. It adds no pass: recorders drop and merge repeats.
func (o *Object) observeEvent(observation *model.Observation) {
	if o.First == 0 {
		o.activeAt(observation.Time)
	}
	if o.Events == nil {
		o.Events = &eventHistory{}
	}
	e := *observation.Detail.Event
	switch e.Last = e.LastAsOf(observation.Time); {
	case e.Warning:
		o.Events.Warnings = withEvent(o.Events.Warnings, e, observation.Evidence())
	case e.Step:
		o.Events.Steps = withEvent(o.Events.Steps, e, model.Evidence{})
	default:
		o.Events.Succeeded = max(o.Events.Succeeded, e.Last)
	}
	o.judgeWarnings(observation)
}

func withEvent(reasons []*warning, e model.Event, evidence model.Evidence) []*warning {
	at := slices.IndexFunc(reasons, func(w *warning) bool { return w.Latest.Reason == e.Reason })
	if at < 0 {
		at, reasons = len(reasons), append(reasons, &warning{})
	}
	w := reasons[at]
	if e.Last >= w.Latest.Last {
		w.Latest, w.Evidence, w.Evidence.Time = e, evidence, e.Last
	}
	seen := repeats{e.ID, e.Count, e.Last.Add(-e.Span), e.Last}
	if known := slices.IndexFunc(w.Repeats, func(r repeats) bool { return r.ID == e.ID }); known < 0 {
		w.Repeats = append(w.Repeats, seen)
	} else if seen.Last >= w.Repeats[known].Last {
		w.Repeats[known] = seen
	}
	w.Repeats = slices.DeleteFunc(w.Repeats, func(r repeats) bool { return w.Latest.Last.Sub(r.Last) > eventsLive })
	if len(w.Repeats) > keptRepeats {
		// The second oldest goes, so that the span stays.
		slices.SortStableFunc(w.Repeats, func(a, b repeats) int { return cmp.Compare(a.First, b.First) })
		w.Repeats = slices.Delete(w.Repeats, 1, 2)
	}
	slices.SortFunc(reasons, func(a, b *warning) int {
		return cmp.Or(cmp.Compare(b.Latest.Last, a.Latest.Last), cmp.Compare(a.Latest.Reason, b.Latest.Reason))
	})
	return reasons[:min(len(reasons), keptWarnings)]
}

// settled returns the time of a step that shows the Warnings to be over, or zero. It must come after
// them all, and must not have been coming along with them.
func (h *eventHistory) settled() model.Time {
	if len(h.Warnings) == 0 {
		return 0
	}
	latest := h.Warnings[0]
	_, began := latest.since(h.Succeeded)
	for _, step := range h.Steps {
		var among int64
		for _, r := range step.Repeats {
			if r.Last >= began && r.First < latest.Latest.Last.Add(stepAfter) {
				among += r.Count
			}
		}
		if among < routineSteps && step.Latest.Last.Sub(latest.Latest.Last) >= stepAfter {
			return step.Latest.Last
		}
	}
	return 0
}

// since adds up the Events that have repeated after a time, and returns when they began to.
func (w *warning) since(success model.Time) (count int64, first model.Time) {
	first = w.Latest.Last
	for _, r := range w.Repeats {
		if r.Last > success {
			count, first = count+r.Count, min(first, max(r.First, success))
		}
	}
	return count, first
}
