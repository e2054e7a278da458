package history

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Timeline charts one of the history's objects since a time. Sealed holds the latest
// sealed segments, oldest first, with no gap before the head.
func (h *History) Timeline(object model.ID, sealed []*Segment, config *rules.Config, from, now model.Time) (model.Timeline, error) {
	segments := append(slices.Clone(sealed), &h.head)
	machine, _, err := h.resume(segments[0], config, now)
	if err != nil {
		return model.Timeline{}, err
	}
	var observations []model.Observation
	for _, segment := range segments {
		observations = append(observations, segment.Observations...)
	}
	timeline := machine.Timeline(object, observations, from, now)
	timeline.Clipped = segments[0].From != beginning && segments[0].From > from
	return timeline, nil
}
