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
	// slowHead is the limit for a head that spans more than slowSpan.
	slowHead = 128
	slowSpan = 10 * time.Minute
	// keptInHead stay behind when the head is sealed, so that a slightly late line still lands in it.
	keptInHead  = 32
	segmentSize = 4096
)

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

// cut returns how many observations to seal off the front of the segment, or zero.
func (s *Segment) cut(isHead bool, now model.Time) int {
	all := s.Observations
	wanted := 0
	switch {
	case len(all) > 2*segmentSize:
		wanted = segmentSize
	case !isHead:
	case len(all) > busyHead, len(all) > slowHead && all[len(all)-1].Time.Sub(all[0].Time) > slowSpan:
		wanted = len(all) - keptInHead
	}
	if wanted == 0 {
		return 0
	}
	// Lines with one time stamp are sorted together, so they are never split. Lines dated in
	// the future stay in the head, since new lines will be merged in before them.
	present := sort.Search(len(all), func(i int) bool { return all[i].Time > now })
	if len(all) > 2*segmentSize {
		present = len(all) // A whole log is ahead, and the head must not grow with it.
	}
	if present <= keptInHead {
		return 0
	}
	boundary := all[min(wanted, present-keptInHead)].Time
	cut := sort.Search(len(all), func(i int) bool { return all[i].Time >= boundary })
	if cut == 0 {
		cut = sort.Search(len(all), func(i int) bool { return all[i].Time > boundary })
	}
	if cut >= present {
		return 0
	}
	return cut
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
