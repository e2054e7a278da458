package history

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Timeline charts one of the history's objects since a time. Sealed holds sealed segments, oldest
// first. Where some are left out between two, their counts are taken from the checkpoints.
func (h *History) Timeline(object model.ID, sealed []*Segment, config *rules.Config, from, now model.Time) (model.Timeline, error) {
	var stretches []detect.Stretch
	for _, segment := range append(slices.Clone(sealed), &h.head) {
		if n := len(stretches); n == 0 || stretches[n-1].Until != segment.From {
			machine, _, err := h.resume(segment, config, now)
			if err != nil {
				return model.Timeline{}, err
			}
			stretches = append(stretches, detect.Stretch{Machine: machine, From: segment.From})
		}
		last := &stretches[len(stretches)-1]
		last.Observations, last.Until = append(last.Observations, segment.Observations...), segment.Until
	}
	timeline := detect.Timeline(object, stretches, from, now)
	timeline.Clipped = stretches[0].From != beginning && stretches[0].From > from
	return timeline, nil
}
