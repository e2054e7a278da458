package history

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Compact folds the head's observations into its state. The counts and the open incidents
// carry on; a line from before then is no longer recognised as a repeat. The caller must
// drop the history's sealed segments with it.
func (h *History) Compact(config *rules.Config, now model.Time) error {
	machine, floor, err := h.resume(&h.head, config, now)
	if err != nil {
		return Damaged(h.ID(), err)
	}
	machine.Feed(h.head.Observations)
	for _, observation := range h.head.Observations {
		if observation.Time <= now {
			floor = max(floor, observation.Time+1)
		}
	}
	state, err := machine.Checkpoint()
	if err != nil {
		return err
	}
	h.head, h.outdated = Segment{From: floor, State: state}, nil
	h.incidents = slices.DeleteFunc(h.incidents, func(was publishedIncident) bool { return was.retired != 0 })
	return nil
}

// maxPublished is how many incidents a history can recognise when late evidence replays them.
const maxPublished = 512

// forgetRetired keeps a history small when its object has one incident after another for
// months. No replay reaches those from deleted segments. One that is forgotten for the limit
// and then found again gets a new id.
func (h *History) forgetRetired() {
	excess := len(h.incidents) - maxPublished
	h.incidents = slices.DeleteFunc(h.incidents, func(was publishedIncident) bool {
		forget := was.retired != 0 && (was.retired < h.DeletedUntil || excess > 0 && was.retired < h.head.From)
		if forget {
			excess--
		}
		return forget
	})
}
