package history

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Compact folds the head's observations into its state. The counts and the open incidents
// carry on; a line from before then is no longer recognised as a repeat. The caller must
// drop the ledger's sealed segments with it.
func (l *History) Compact(rules *detect.Rules, now model.Time) error {
	machine, floor, err := l.resume(&l.head, rules, now)
	if err != nil {
		return Damaged(l.ID(), err)
	}
	machine.Feed(l.head.Observations)
	for _, observation := range l.head.Observations {
		if observation.Time <= now {
			floor = max(floor, observation.Time+1)
		}
	}
	state, err := machine.Checkpoint()
	if err != nil {
		return err
	}
	l.head = Segment{From: floor, State: state}
	l.incidents = slices.DeleteFunc(l.incidents, func(was publishedIncident) bool { return was.retired != 0 })
	return nil
}

// maxPublished is how many incidents a ledger can know again after late evidence.
const maxPublished = 512

// forgetRetired keeps a ledger small when its object has one incident after another for
// months. An incident that is forgotten and then found again gets its first id.
func (l *History) forgetRetired() {
	excess := len(l.incidents) - maxPublished
	l.incidents = slices.DeleteFunc(l.incidents, func(was publishedIncident) bool {
		forget := excess > 0 && was.retired != 0 && was.retired < l.head.From
		if forget {
			excess--
		}
		return forget
	})
}
