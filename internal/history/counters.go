package history

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/model"
)

// publishCounts raises the Prometheus counters by what the group's counts have grown.
//
// Later evidence can move a count to another controller or key, or merge two counts into
// one, but a counter cannot go down. So what was counted too much is subtracted from the
// next increases. The sum stays true, although a label may be out of date.
func (e *Evaluator) publishCounts(g *nameGroup) {
	for _, measure := range []func(*model.Counts) *int64{
		func(c *model.Counts) *int64 { return &c.Reconciles },
		func(c *model.Counts) *int64 { return &c.Conflicts },
	} {
		var excess []surplus
		for _, w := range g.keys {
			for i := range w.counted {
				current := shareOf(w.result.Controllers, w.counted[i].Controller)
				if over := *measure(&w.counted[i].Counts) - *measure(&current); over > 0 {
					excess = append(excess, surplus{w, i, over})
				}
			}
		}
		for _, w := range g.keys {
			for _, current := range w.result.Controllers {
				counted := shareOf(w.counted, current.Controller)
				gain := *measure(&current.Counts) - *measure(&counted)
				if gain <= 0 {
					continue
				}
				*measure(w.countedFor(current.Controller)) += gain
				for ; gain > 0 && len(excess) > 0; excess = slices.DeleteFunc(excess, func(s surplus) bool { return s.amount == 0 }) {
					taken := min(gain, excess[0].amount)
					*measure(&excess[0].key.counted[excess[0].index].Counts) -= taken
					gain, excess[0].amount = gain-taken, excess[0].amount-taken
				}
				var increase model.Counts
				*measure(&increase) = gain
				e.count(Counter{g.cluster, current.Controller}, increase)
			}
		}
	}
}

// surplus is what was published for a controller beyond its present count.
type surplus struct {
	key    *evaluation
	index  int
	amount int64
}

func (e *Evaluator) count(counter Counter, increase model.Counts) {
	if e.Changes.Counts == nil {
		e.Changes.Counts = map[Counter]model.Counts{}
	}
	e.Changes.Counts[counter] = e.Changes.Counts[counter].Plus(increase)
}

func shareOf(shares []detect.ControllerCounts, controller string) model.Counts {
	for _, share := range shares {
		if share.Controller == controller {
			return share.Counts
		}
	}
	return model.Counts{}
}

func (h *History) countedFor(controller string) *model.Counts {
	at := slices.IndexFunc(h.counted, func(c detect.ControllerCounts) bool { return c.Controller == controller })
	if at < 0 {
		at, h.counted = len(h.counted), append(h.counted, detect.ControllerCounts{Controller: controller})
	}
	return &h.counted[at].Counts
}
