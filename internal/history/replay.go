package history

import (
	"context"
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/model"
)

// replay merges a history's arrivals into its segments, and runs the detector from the
// first segment that changed to the end. It holds one segment at a time.
func (e *Evaluator) replay(ctx context.Context, w *evaluation) error {
	w.signatures = slices.DeleteFunc(w.signatures, func(signature *model.LineSignature) bool { return slices.Contains(w.unjoined, signature.ID()) })
	resolution := identity.Resolve(w.signatures, w.namespaces)
	w.arrivals = detect.Normalise(w.arrivals)
	// A new signature can change what earlier lines are taken to mean.
	rewind := w.hasSealed() && !resolution.Extends(identity.Resolve(w.before, w.namespacesBefore))
	segment, rewriteUntil, err := e.firstToReplay(ctx, w, rewind)
	if err != nil {
		return err
	}
	machine := detect.NewMachine(w.Cluster, w.Key, resolution, e.Rules, e.Lookup)
	if w.replayedFrom, err = segment.restore(machine, e.Now); err != nil {
		return Damaged(w.ID(), err)
	}
	w.wholeFrom = segment.From
	if segment != &w.head {
		if err := e.replaySealed(ctx, w, machine, segment, rewriteUntil); err != nil {
			return err
		}
	}
	w.head.merge(w.arrivals, w.unjoined)
	if err := e.feed(ctx, w.History, machine, &w.head); err != nil {
		return err
	}
	w.result = e.conclude(machine, w.head.Observations, w.Arrived)
	return nil
}

// firstToReplay returns the segment to start from, and up to when the segments must be stored again
// even if they gain nothing. It drops the arrivals that earlier segments already hold.
func (e *Evaluator) firstToReplay(ctx context.Context, w *evaluation, rewind bool) (first *Segment, rewriteUntil model.Time, err error) {
	if rewind {
		first, err = e.segmentAt(ctx, w.History, beginning)
		return first, w.head.From, err
	}
	if first, err = e.firstChanged(ctx, w); err != nil {
		return nil, 0, err
	}
	isHead, outdated := first == &w.head, w.outdated
	if rewriteUntil = first.Until; outdated == nil {
		return first, rewriteUntil, nil
	}
	if e.Now >= outdated.rewriteAt {
		rewriteUntil, w.outdated = w.head.From, nil
	} else if isHead {
		return first, rewriteUntil, nil
	}
	if isHead || first.Until > outdated.after {
		first, err = e.segmentAt(ctx, w.History, outdated.after-1)
	}
	return first, rewriteUntil, err
}

// firstChanged returns the first sealed segment that the arrivals add to, else the head.
func (e *Evaluator) firstChanged(ctx context.Context, w *evaluation) (*Segment, error) {
	for at := beginning; len(w.arrivals) > 0; {
		segment, err := e.segmentAt(ctx, w.History, max(at, w.arrivals[0].Time))
		if err != nil || segment == &w.head {
			return segment, err
		}
		// Trying must change neither the segment nor the arrivals, which the replay merges.
		trial := *segment
		if trial.merge(segment.own(w.arrivals), nil) {
			return segment, nil
		}
		w.arrivals, at = segment.later(w.arrivals), segment.Until
	}
	return &w.head, nil
}

// replaySealed runs the detector from a sealed segment up to the head, and gives the head its checkpoint.
func (e *Evaluator) replaySealed(ctx context.Context, w *evaluation, machine *detect.Machine, segment *Segment, rewriteUntil model.Time) (err error) {
	outdated := outdatedCheckpoints{rewriteAt: e.Now.Add(rewriteAfter)}
	if w.outdated != nil {
		outdated.rewriteAt, w.outdated = w.outdated.rewriteAt, nil
	}
	for isFirst := true; segment != &w.head; isFirst = false {
		changed := segment.merge(segment.own(w.arrivals), w.unjoined)
		w.arrivals = segment.later(w.arrivals)
		if !changed && segment.Until > rewriteUntil {
			w.outdated = &outdated
			machine.Feed(segment.Observations)
		} else if err := e.rewrite(ctx, w.History, machine, segment, isFirst); err != nil {
			return err
		}
		if w.outdated == nil {
			outdated.after = segment.Until
		}
		if segment, err = e.segmentAt(ctx, w.History, segment.Until); err != nil {
			return err
		}
	}
	w.head.State, err = machine.Checkpoint()
	return err
}

// rewrite runs the detector over a sealed segment and stores it again. The first of a replay keeps its checkpoint.
func (e *Evaluator) rewrite(ctx context.Context, h *History, machine *detect.Machine, segment *Segment, isFirst bool) (err error) {
	if !isFirst {
		if segment.State, err = machine.Checkpoint(); err != nil {
			return err
		}
	}
	if err := e.feed(ctx, h, machine, segment); err != nil {
		return err
	}
	return e.putSegment(ctx, h, segment)
}

// segmentAt returns the segment that a time falls in.
func (e *Evaluator) segmentAt(ctx context.Context, h *History, at model.Time) (*Segment, error) {
	if at >= h.head.From {
		return &h.head, nil
	}
	segment, err := e.Store.SegmentAt(ctx, h.ID(), at)
	if err != nil {
		return nil, err
	} else if segment == nil {
		return &h.head, nil
	}
	return segment, e.spend(len(segment.Observations))
}

// feed runs the detector over a segment, sealing parts of it on the way if it is too long.
func (e *Evaluator) feed(ctx context.Context, h *History, machine *detect.Machine, segment *Segment) (err error) {
	isHead := segment == &h.head
	for front := segment.cut(isHead, e.Now); front != nil; front = segment.cut(isHead, e.Now) {
		machine.Feed(front.Observations)
		if segment.State, err = machine.Checkpoint(); err != nil {
			return err
		}
		if err := e.putSegment(ctx, h, front); err != nil {
			return err
		}
	}
	machine.Feed(segment.Observations)
	return nil
}
