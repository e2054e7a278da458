package history

import (
	"slices"
	"sort"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/model"
)

// These sizes are in observations. The head is rewritten and replayed whenever its key is
// evaluated, so it is kept short. A sealed segment costs a row and a checkpoint, so it is long.
const (
	busyHead = 512
	// slowHead is the limit for a head that spans more than slowSpan. An observation with a detail
	// counts as detailWeight, since it has a text and may be an incident to explain again.
	slowHead, detailWeight = 48, 4
	slowSpan               = 10 * time.Minute
	// When the head is sealed, one in keptInHead stays behind, so that a slightly late line still lands in it.
	keptInHead  = 12
	segmentSize = 4096
)

// restore puts a new machine in the state before the segment, and returns the start of its window.
func (s *Segment) restore(machine *detect.Machine, now model.Time) (model.Time, error) {
	if err := machine.Restore(s.State); err != nil {
		return 0, err
	}
	return machine.SetWindow(s.From-s.part, now), nil
}

// own returns those of some normalised arrivals that belong in a sealed segment.
func (s *Segment) own(arrivals []model.Observation) []model.Observation {
	return arrivals[:sort.Search(len(arrivals), func(i int) bool { return arrivals[i].Time >= s.Until-s.nextPart })]
}

// later returns the arrivals that are for later segments. It reuses the slice.
func (s *Segment) later(arrivals []model.Observation) []model.Observation {
	if arrivals = arrivals[len(s.own(arrivals)):]; s.nextPart > 0 {
		return detect.WithoutRepeats(arrivals, s.Observations)
	}
	return arrivals
}

// merge adds normalised observations and drops those with some signatures. It reports whether
// that changed anything that the detector's result rests on.
func (s *Segment) merge(arrivals []model.Observation, dropped []model.ID) (changed bool) {
	if len(dropped) > 0 {
		s.Observations = slices.DeleteFunc(s.Observations, func(o model.Observation) bool { return slices.Contains(dropped, o.Signature.ID()) })
		changed = true
	}
	if len(arrivals) == 0 {
		return changed
	}
	held := s.Observations
	if len(held) == 0 {
		s.Observations = arrivals
		return true
	}
	s.Observations = detect.Merge(held, arrivals)
	return changed || !slices.EqualFunc(held, s.Observations, func(a, b model.Observation) bool {
		return a.Order == b.Order && a.Source.Image == b.Source.Image && (a.Detail == nil || b.Detail != nil && a.Detail.Site == b.Detail.Site)
	})
}

// cut takes a sealed segment off the front of one that is too long, or returns nil. What is left
// needs a new checkpoint.
func (s *Segment) cut(isHead bool, now model.Time) *Segment {
	count := s.cutAt(isHead, now)
	if count == 0 {
		return nil
	}
	front := &Segment{From: s.From, Until: s.Observations[count].Time, State: s.State, Observations: s.Observations[:count], part: s.part}
	if instant := front.Until; s.Observations[count-1].Time == instant {
		if front.Until++; s.continues(instant) {
			front.Until = s.From + 1
		}
		front.nextPart = front.Until - instant
	}
	if s.part > 0 && front.Until <= s.From || !isHead && front.Until >= s.Until {
		return nil // That nanosecond is another segment's.
	}
	s.From, s.part, s.State, s.Observations = front.Until, front.nextPart, nil, s.Observations[count:]
	return front
}

// continues reports whether earlier segments hold parts of an instant.
func (s *Segment) continues(instant model.Time) bool { return s.part > 0 && instant == s.From-s.part }

// cutAt returns how many observations to seal, or zero.
func (s *Segment) cutAt(isHead bool, now model.Time) int {
	all := s.Observations
	wanted, kept := 0, min(len(all), busyHead)/keptInHead
	switch {
	case len(all) > 2*segmentSize:
		wanted = segmentSize
	case !isHead:
	case len(all) > busyHead, weight(all) > slowHead && all[len(all)-1].Time.Sub(all[0].Time) > slowSpan:
		wanted = len(all) - kept
	}
	if wanted == 0 {
		return 0
	}
	// Lines dated in the future stay in the head, since new lines will be merged in before them.
	present := sort.Search(len(all), func(i int) bool { return all[i].Time > now })
	if len(all) > 2*segmentSize {
		present = len(all) // A whole log is ahead, and the head must not grow with it.
	}
	if present <= kept {
		return 0
	}
	// Lines with one time are sorted together, so they are split only if there are too many.
	wanted = min(wanted, present-kept)
	instant := all[wanted].Time
	if cut := sort.Search(len(all), func(i int) bool { return all[i].Time >= instant }); cut > 0 {
		return cut
	}
	switch end := sort.Search(len(all), func(i int) bool { return all[i].Time > instant }); {
	case end > 2*segmentSize, s.continues(instant):
		return wanted
	case end < present:
		return end
	}
	return 0
}

func weight(observations []model.Observation) int {
	total := len(observations)
	for i := range observations {
		if observations[i].Detail != nil {
			total += detailWeight - 1
		}
	}
	return total
}

// trimText keeps the raw text of only the first and the last line of each signature.
func (s *Segment) trimText() {
	type ends struct{ first, last int }
	bySignature := map[model.ID]ends{}
	for i := range s.Observations {
		if s.Observations[i].Text == "" {
			continue
		}
		signature := s.Observations[i].Signature.ID()
		kept, found := bySignature[signature]
		if !found {
			kept.first = i
		} else if kept.last != kept.first {
			s.Observations[kept.last].Text = ""
		}
		kept.last = i
		bySignature[signature] = kept
	}
}
