package ledger

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Timeline charts one of the ledger's objects between two times. Sealed holds the latest
// sealed segments, oldest first and with none left out up to the head.
func (l *Ledger) Timeline(object model.ID, sealed []*Segment, rules *detect.Rules, from, until, now model.Time) (model.Timeline, error) {
	segments := append(slices.Clone(sealed), &l.head)
	machine := detect.NewMachine(l.Cluster, l.Key, detect.Resolve(l.cast, l.namesakes.Homes(l.cast)), rules, detect.Nowhere{})
	if err := machine.Restore(segments[0].State); err != nil {
		return model.Timeline{}, err
	}
	machine.Believe(segments[0].From, now)
	var observations []model.Observation
	for _, segment := range segments {
		observations = append(observations, segment.Observations...)
	}
	timeline := machine.Timeline(object, observations, from, until, now)
	timeline.Clipped = segments[0].From != beginning && segments[0].From > from
	return timeline, nil
}
