package history

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/model"
)

// publishCounts raises the counters by what the family has gained. Later evidence can
// move a count to another controller or key, or merge two counts into one, and a counter
// cannot go down. So what was counted and has gone is credit, against which the next
// gains are set: the sum stays true although a label may be out of date.
func (j *Evaluator) publishCounts(f *family) {
	for _, measure := range []func(*model.Counts) *int64{
		func(c *model.Counts) *int64 { return &c.Reconciles },
		func(c *model.Counts) *int64 { return &c.Conflicts },
	} {
		var credit []surplus
		for _, w := range f.works {
			for i := range w.counted {
				current := shareOf(w.verdict.Controllers, w.counted[i].Controller)
				if over := *measure(&w.counted[i].Counts) - *measure(&current); over > 0 {
					credit = append(credit, surplus{w, i, over})
				}
			}
		}
		for _, w := range f.works {
			for _, current := range w.verdict.Controllers {
				counted := shareOf(w.counted, current.Controller)
				gain := *measure(&current.Counts) - *measure(&counted)
				if gain <= 0 {
					continue
				}
				*measure(w.countedFor(current.Controller)) += gain
				for ; gain > 0 && len(credit) > 0; credit = slices.DeleteFunc(credit, func(s surplus) bool { return s.amount == 0 }) {
					taken := min(gain, credit[0].amount)
					*measure(&credit[0].work.counted[credit[0].index].Counts) -= taken
					gain, credit[0].amount = gain-taken, credit[0].amount-taken
				}
				var increase model.Counts
				*measure(&increase) = gain
				j.count(Counter{f.cluster, current.Controller}, increase)
			}
		}
	}
}

// surplus is what a ledger has counted for a controller beyond what it now finds.
type surplus struct {
	work   *work
	index  int
	amount int64
}

func (j *Evaluator) count(counter Counter, increase model.Counts) {
	if j.Changes.Counts == nil {
		j.Changes.Counts = map[Counter]model.Counts{}
	}
	j.Changes.Counts[counter] = j.Changes.Counts[counter].Plus(increase)
}

func shareOf(shares []detect.ControllerCounts, controller string) model.Counts {
	for _, share := range shares {
		if share.Controller == controller {
			return share.Counts
		}
	}
	return model.Counts{}
}

func (l *History) countedFor(controller string) *model.Counts {
	at := slices.IndexFunc(l.counted, func(c detect.ControllerCounts) bool { return c.Controller == controller })
	if at < 0 {
		at, l.counted = len(l.counted), append(l.counted, detect.ControllerCounts{Controller: controller})
	}
	return &l.counted[at].Counts
}
