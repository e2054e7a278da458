package history

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Timeline charts one of the ledger's objects since a time. Sealed holds the latest
// sealed segments, oldest first and with none left out up to the head.
func (l *History) Timeline(object model.ID, sealed []*Segment, rules *detect.Rules, from, now model.Time) (model.Timeline, error) {
	segments := append(slices.Clone(sealed), &l.head)
	machine, _, err := l.resume(segments[0], rules, now)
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
