package detect

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

// laneTotal is all that one controller has logged about an object.
type laneTotal struct {
	name string
	model.Counts
}

// totals returns what the machine has counted for an object: by controller, and its writes.
func (m *Machine) totals(id model.ID) (lanes []laneTotal, writes int64) {
	for _, o := range m.objects {
		if o.ID() != id {
			continue
		}
		writes += o.Summary().Writes
		for _, controller := range o.Controllers {
			lane := laneTotal{controllerLabel(controller), controller.Counts()}
			lane.Conflicts = controller.LoggedConflicts
			if at := slices.IndexFunc(lanes, func(known laneTotal) bool { return known.name == lane.name }); at >= 0 {
				lanes[at].Counts = lanes[at].Plus(lane.Counts)
			} else {
				lanes = append(lanes, lane)
			}
		}
	}
	return lanes, writes
}

// fillGap charts the evidence between two stretches, from the difference of their machines' counts.
// The first has been fed, and the second not yet. A checkpoint does not count by writer, so writes
// are shared out as in the stretch before, which the lanes have gained since earlier.
func (c *chart) fillGap(id model.ID, before, after Stretch, earlier []model.TimelineLane) {
	c.EstimatedUntil = after.From
	first, last := c.step(before.Until), c.step(after.From)
	spread := func(series *[model.TimelineSteps]int64, total int64) {
		steps := int64(last - first + 1)
		for i := range steps {
			series[int64(first)+i] += max(0, total)*(i+1)/steps - max(0, total)*i/steps
		}
	}
	was, wasWrites := before.Machine.totals(id)
	is, writes := after.Machine.totals(id)
	for _, lane := range is {
		var old model.Counts
		if at := slices.IndexFunc(was, func(known laneTotal) bool { return known.name == lane.name }); at >= 0 {
			old = was[at].Counts
		}
		if lane.Counts == old {
			continue
		}
		row := c.row(lane.name, false)
		spread(&row.Passes, lane.Reconciles-old.Reconciles)
		spread(&row.Conflicts, lane.Conflicts-old.Conflicts)
		spread(&row.Failures, lane.Failures-old.Failures)
	}

	writes -= wasWrites
	earlier = append(earlier, make([]model.TimelineLane, len(c.Lanes)-len(earlier))...)
	var sampled int64
	for i := range c.Lanes {
		sampled += sum(&c.Lanes[i].Writes) - sum(&earlier[i].Writes)
	}
	if sampled == 0 {
		if writes > 0 {
			spread(&c.row("others", true).Writes, writes)
		}
		return
	}
	for i := range c.Lanes {
		if lane := &c.Lanes[i]; lane.Audited {
			spread(&lane.Writes, (sum(&lane.Writes)-sum(&earlier[i].Writes))*writes/sampled)
			spread(&lane.StatusWrites, (sum(&lane.StatusWrites)-sum(&earlier[i].StatusWrites))*writes/sampled)
			spread(&lane.Conflicts, (sum(&lane.Conflicts)-sum(&earlier[i].Conflicts))*writes/sampled)
		}
	}
}

func sum(series *[model.TimelineSteps]int64) (total int64) {
	for _, count := range series {
		total += count
	}
	return total
}
