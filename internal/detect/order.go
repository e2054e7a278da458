package detect

import (
	"cmp"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Normalise sorts observations into the order that a [Machine] needs and merges those
// that are the same line. It reuses the slice.
func Normalise(observations []model.Observation) []model.Observation {
	if !inTimeOrder(observations) {
		slices.SortStableFunc(observations, func(a, b model.Observation) int { return cmp.Compare(a.Time, b.Time) })
	}
	kept := 0
	for start := 0; start < len(observations); {
		end := instantEnd(observations, start)
		kept += copy(observations[kept:], normaliseInstant(observations[start:end]))
		start = end
	}
	return observations[:kept]
}

func inTimeOrder(observations []model.Observation) bool {
	for i := 1; i < len(observations); i++ {
		if observations[i].Time < observations[i-1].Time {
			return false
		}
	}
	return true
}

// instantEnd returns the position after the observations that share a time with the one at start.
func instantEnd(observations []model.Observation, start int) int {
	end := start + 1
	for end < len(observations) && observations[end].Time == observations[start].Time {
		end++
	}
	return end
}

func normaliseInstant(instant []model.Observation) []model.Observation {
	if len(instant) == 1 {
		return instant
	}
	slices.SortFunc(instant, byIdentity)
	distinct := instant[:1]
	for _, next := range instant[1:] {
		if last := &distinct[len(distinct)-1]; byIdentity(*last, next) == 0 {
			mergeRepeat(last, next)
		} else {
			distinct = append(distinct, next)
		}
	}
	slices.SortStableFunc(distinct, func(a, b model.Observation) int { return cmp.Compare(a.Order, b.Order) })
	return distinct
}

// byIdentity orders by action first, so that a line's pass is known before its conflict.
func byIdentity(a, b model.Observation) int {
	if a.Signature.Action != b.Signature.Action {
		return cmp.Compare(a.Signature.Action, b.Signature.Action)
	}
	return cmp.Or(cmp.Compare(a.Pass, b.Pass), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Signature.ID(), b.Signature.ID()))
}

// mergeRepeat keeps the fuller details of two copies of a line. One may have been cut
// off from its stack trace, or have come without its pod's metadata. Ties are broken by text, so
// that it does not matter which copy came first.
func mergeRepeat(kept *model.Observation, repeat model.Observation) {
	kept.Order = min(kept.Order, repeat.Order)
	kept.Text = max(kept.Text, repeat.Text)
	if cmp.Or(cmp.Compare(repeat.Source.Image, kept.Source.Image), cmp.Compare(kept.Source.Label(), repeat.Source.Label())) > 0 {
		kept.Source = repeat.Source
	}
	if repeat.Detail != nil && (kept.Detail == nil || cmp.Or(cmp.Compare(repeat.Detail.Site, kept.Detail.Site), cmp.Compare(repeat.Detail.Error, kept.Detail.Error)) > 0) {
		kept.Detail = repeat.Detail
	}
}

// WithoutRepeats removes the observations that are the same line as one of some others. It reuses the slice.
func WithoutRepeats(observations, others []model.Observation) []model.Observation {
	type identity struct {
		time       model.Time
		pass, line uint64
		signature  model.ID
	}
	of := func(o *model.Observation) identity { return identity{o.Time, o.Pass, o.Line, o.Signature.ID()} }
	repeated := make(map[identity]bool, len(observations))
	for i := range observations {
		repeated[of(&observations[i])] = false
	}
	for i := range others {
		if _, found := repeated[of(&others[i])]; found {
			repeated[of(&others[i])] = true
		}
	}
	return slices.DeleteFunc(observations, func(o model.Observation) bool { return repeated[of(&o)] })
}

// Merge returns the union of two normalised runs of observations, in a new slice.
func Merge(a, b []model.Observation) []model.Observation {
	merged := make([]model.Observation, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].Time < b[0].Time:
			merged, a = append(merged, a[0]), a[1:]
		case b[0].Time < a[0].Time:
			merged, b = append(merged, b[0]), b[1:]
		default:
			start, endA, endB := len(merged), instantEnd(a, 0), instantEnd(b, 0)
			merged = append(append(merged, a[:endA]...), b[:endB]...)
			merged, a, b = merged[:start+len(normaliseInstant(merged[start:]))], a[endA:], b[endB:]
		}
	}
	return append(append(merged, a...), b...)
}
