package history

import (
	"context"
	"slices"
	"sort"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/model"
)

// replay merges a history's arrivals into its segments, and runs the detector from the
// first segment that changed to the end. It holds one segment at a time.
func (e *Evaluator) replay(ctx context.Context, w *evaluation) error {
	w.signatures = slices.DeleteFunc(w.signatures, func(signature *model.LineSignature) bool { return slices.Contains(w.unjoined, signature.ID()) })
	resolution := identity.Resolve(w.signatures, w.namespaces)
	// A new signature can change what earlier lines are taken to mean.
	rewind := w.hasSealed() && !resolution.Extends(identity.Resolve(w.before, w.namespacesBefore))
	arrivals := detect.Normalise(w.arrivals)

	var machine *detect.Machine
	for at := beginning; ; {
		if machine == nil && !rewind {
			at = w.head.From
			if len(arrivals) > 0 {
				at = arrivals[0].Time
			}
		}
		segment, err := e.segmentAt(ctx, w.History, at)
		if err != nil {
			return err
		}
		isHead, count := segment == &w.head, len(arrivals)
		if !isHead {
			count = sort.Search(count, func(i int) bool { return arrivals[i].Time >= segment.Until })
		}
		changed := segment.merge(arrivals[:count], w.unjoined)
		arrivals, at = arrivals[count:], segment.Until

		switch {
		case machine != nil:
			segment.State, err = machine.Checkpoint()
		case changed || rewind || isHead:
			machine = detect.NewMachine(w.Cluster, w.Key, resolution, e.Rules, e.Lookup)
			err = Damaged(w.ID(), machine.Restore(segment.State))
			w.replayedFrom = machine.SetWindow(segment.From, e.Now)
		default:
			continue // These lines are all repeats.
		}
		if err != nil {
			return err
		}
		if err := e.feed(ctx, w.History, machine, segment); err != nil {
			return err
		}
		if isHead {
			w.result = e.conclude(machine, segment.Observations, w.Arrived)
			return nil
		}
	}
}

// segmentAt returns the segment that a time falls in.
func (e *Evaluator) segmentAt(ctx context.Context, h *History, at model.Time) (*Segment, error) {
	if at >= h.head.From {
		return &h.head, nil
	}
	segment, err := e.Store.SegmentAt(ctx, h.ID(), at)
	if err == nil && segment == nil {
		return &h.head, nil
	}
	return segment, err
}

// feed runs the detector over a segment, sealing parts of it on the way if it is too long.
func (e *Evaluator) feed(ctx context.Context, h *History, machine *detect.Machine, segment *Segment) error {
	isHead := segment == &h.head
	for cut := segment.cut(isHead, e.Now); cut > 0; cut = segment.cut(isHead, e.Now) {
		rest := segment.Observations[cut:]
		sealed := &Segment{From: segment.From, Until: rest[0].Time, State: segment.State, Observations: segment.Observations[:cut]}
		if err := e.seal(ctx, h, machine, sealed); err != nil {
			return err
		}
		state, err := machine.Checkpoint()
		if err != nil {
			return err
		}
		segment.From, segment.State, segment.Observations = sealed.Until, state, rest
	}
	if isHead {
		machine.Feed(segment.Observations)
		return nil
	}
	return e.seal(ctx, h, machine, segment)
}

func (e *Evaluator) seal(ctx context.Context, h *History, machine *detect.Machine, segment *Segment) error {
	machine.Feed(segment.Observations)
	segment.trimText()
	return e.Store.PutSegment(ctx, h.ID(), segment)
}
