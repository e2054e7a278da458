package history

import (
	"context"
	"slices"
	"sort"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/model"
)

// replay merges a ledger's arrivals into its segments, and runs the detector from the
// first segment that changed to the end. It holds one segment at a time.
func (j *Evaluator) replay(ctx context.Context, w *work) error {
	w.cast = slices.DeleteFunc(w.cast, func(signature *model.LineSignature) bool { return slices.Contains(w.unjoined, signature.ID()) })
	roles := detect.Resolve(w.cast, w.homes)
	// A new signature can change what earlier lines are taken to mean.
	rewind := w.hasSealed() && !roles.Extends(detect.Resolve(w.before, w.homesBefore))
	arrivals := detect.Normalise(w.arrivals)

	var machine *detect.Machine
	for at := beginning; ; {
		if machine == nil && !rewind {
			at = w.head.From
			if len(arrivals) > 0 {
				at = arrivals[0].Time
			}
		}
		segment, err := j.segmentAt(ctx, w.History, at)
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
			machine = detect.NewMachine(w.Cluster, w.Key, roles, j.Rules, j.Lookup)
			err = Damaged(w.ID(), machine.Restore(segment.State))
			w.replayedFrom = machine.SetWindow(segment.From, j.Now)
		default:
			continue // These lines are all repeats.
		}
		if err != nil {
			return err
		}
		if err := j.feed(ctx, w.History, machine, segment); err != nil {
			return err
		}
		if isHead {
			w.verdict = machine.Conclude(j.Now, w.Arrived)
			return nil
		}
	}
}

// segmentAt returns the segment that a time falls in.
func (j *Evaluator) segmentAt(ctx context.Context, l *History, at model.Time) (*Segment, error) {
	if at >= l.head.From {
		return &l.head, nil
	}
	segment, err := j.Store.SegmentAt(ctx, l.ID(), at)
	if err == nil && segment == nil {
		return &l.head, nil
	}
	return segment, err
}

// feed runs the detector over a segment, sealing parts of it on the way if it is too long.
func (j *Evaluator) feed(ctx context.Context, l *History, machine *detect.Machine, segment *Segment) error {
	isHead := segment == &l.head
	for cut := segment.cut(isHead, j.Now); cut > 0; cut = segment.cut(isHead, j.Now) {
		rest := segment.Observations[cut:]
		sealed := &Segment{From: segment.From, Until: rest[0].Time, State: segment.State, Observations: segment.Observations[:cut]}
		if err := j.seal(ctx, l, machine, sealed); err != nil {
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
	return j.seal(ctx, l, machine, segment)
}

func (j *Evaluator) seal(ctx context.Context, l *History, machine *detect.Machine, segment *Segment) error {
	machine.Feed(segment.Observations)
	segment.trimText()
	return j.Store.PutSegment(ctx, l.ID(), segment)
}
