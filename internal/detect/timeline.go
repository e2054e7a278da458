package detect

import (
	"cmp"
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

const (
	maxRows        = 12
	linesPerAction = 8
)

// Stretch is the observations of a span of time, with a machine that has taken all earlier ones.
type Stretch struct {
	Machine      *Machine
	From, Until  model.Time
	Observations []model.Observation
}

// Timeline feeds each stretch to its machine, and charts what that adds to one object since a time.
// It fits the range to the evidence that lies within it. There must be a stretch, and they must be in order.
func Timeline(id model.ID, stretches []Stretch, from, now model.Time) model.Timeline {
	m := stretches[len(stretches)-1].Machine
	isOurs := func(observation *model.Observation) bool {
		at, found := m.resolution.Signatures.Index(observation.Signature.ID())
		return found && !m.resolution.Targets[at].Skip &&
			identity.ObjectID(m.objectAt(m.resolution.Targets[at].Object)) == id
	}
	ours := map[*model.LineSignature]bool{}
	c := chart{
		Timeline: model.Timeline{Lanes: []model.TimelineLane{}, Lines: []model.TimelineLine{}, Outcomes: []model.LastOutcome{}},
		pods:     map[string][]podSpan{}, writes: writeLines{byWriter: map[writeKind][]*model.Observation{}},
	}
	shown := func(observation *model.Observation) bool {
		if _, known := ours[observation.Signature]; !known {
			ours[observation.Signature] = isOurs(observation)
		}
		return ours[observation.Signature] && observation.Time >= from
	}
	for _, stretch := range stretches {
		for i := range stretch.Observations {
			if observation := &stretch.Observations[i]; shown(observation) && observation.Signature.Action != model.ActionSnapshot && observation.Signature.Action != model.ActionEvent {
				c.From, c.Until = cmp.Or(c.From, observation.Time), observation.Time
			}
		}
	}
	for n, stretch := range stretches {
		earlier := slices.Clone(c.Lanes)
		for i := range stretch.Observations {
			if observation := &stretch.Observations[i]; shown(observation) {
				c.feed(stretch.Machine, observation)
			} else {
				stretch.Machine.Feed(stretch.Observations[i : i+1])
			}
		}
		if n+1 < len(stretches) && c.From != 0 {
			c.fillGap(id, stretch, stretches[n+1], earlier)
			c.writes.latest = nil
		}
	}
	for _, o := range m.objects {
		if o.ID() == id {
			c.conclude(o, now)
		}
	}
	for i := range c.Lanes {
		if lane := &c.Lanes[i]; !lane.Audited {
			addPods(lane, c.pods[lane.Name])
		}
	}
	writes := c.writes.lines()
	slices.SortFunc(writes, func(a, b model.TimelineLine) int { return cmp.Compare(a.Text, b.Text) })
	c.Lines = append(c.Lines, writes...)
	slices.SortStableFunc(c.Lines, func(a, b model.TimelineLine) int { return cmp.Compare(a.Time, b.Time) })
	return c.Timeline
}

// chart is a timeline being drawn.
type chart struct {
	model.Timeline
	// pods are those of each controller's lane, by their first line.
	pods   map[string][]podSpan
	writes writeLines
}

func (c *chart) feed(m *Machine, observation *model.Observation) {
	at, _ := m.resolution.Signatures.Index(observation.Signature.ID())
	controller := m.route(at).controller
	var before model.Counts
	if controller != nil {
		before = controller.Counts()
		before.Conflicts = controller.LoggedConflicts
	}
	m.Feed([]model.Observation{*observation})
	c.keepLine(observation)

	switch action := observation.Signature.Action; {
	case action == model.ActionWrite:
		c.addWrite(observation)
	case action == model.ActionRejection:
		c.writes.noteRejection()
		c.row(writerLabel(observation.Detail.Write.Writer), true).Conflicts[c.step(observation.Time)]++
	case !action.FromCluster():
		after, row, step := controller.Counts(), c.row(controllerLabel(controller), false), c.step(observation.Time)
		row.Passes[step] += max(0, after.Reconciles-before.Reconciles)
		row.Conflicts[step] += controller.LoggedConflicts - before.Conflicts
		if observation.Detail != nil && observation.Detail.Rejected == nil {
			row.Failures[step] += max(0, after.Failures-before.Failures)
		}
		c.notePod(row.Name, observation)
	}
}

func (c *chart) step(at model.Time) int {
	share := float64(at-c.From) / float64(c.Until-c.From+1)
	return int(max(0, min(share*model.TimelineSteps, model.TimelineSteps-1)))
}

// row returns the row of a name. When there are too many, the last holds all the others.
func (c *chart) row(name string, audited bool) *model.TimelineLane {
	find := func() int {
		return slices.IndexFunc(c.Lanes, func(row model.TimelineLane) bool { return row.Name == name && row.Audited == audited })
	}
	if find() < 0 && len(c.Lanes) >= maxRows {
		name = "others"
	}
	if find() < 0 {
		c.Lanes = append(c.Lanes, model.TimelineLane{Name: name, Audited: audited, Restarts: []model.Restart{}})
	}
	return &c.Lanes[find()]
}

func (c *chart) keepLine(observation *model.Observation) {
	if observation.Text == "" || observation.Signature.Action == model.ActionWrite {
		return
	}
	line := model.TimelineLine{Evidence: observation.Evidence(), Event: observation.Signature.Action.String()}
	// A line about a conflict is observed twice: as part of its pass, and then as a conflict. Keep the second.
	if n := len(c.Lines); n > 0 && c.Lines[n-1].Evidence == line.Evidence {
		c.Lines = c.Lines[:n-1]
	}
	oldest, alike := -1, 0
	for i, kept := range slices.Backward(c.Lines) {
		if kept.Event == line.Event {
			oldest, alike = i, alike+1
		}
	}
	if alike >= linesPerAction {
		c.Lines = slices.Delete(c.Lines, oldest, oldest+1)
	}
	c.Lines = append(c.Lines, line)
}

func (c *chart) conclude(o *rules.Object, now model.Time) {
	c.Status, c.StatusAt = o.Snapshot, o.SnapshotAt
	for _, controller := range o.Controllers {
		switch r := controller.OutcomesAt(now); {
		case r.LastClean != 0:
			c.Outcomes = append(c.Outcomes, model.LastOutcome{Controller: controllerLabel(controller), Time: r.LastClean})
		case r.LastFailure != 0 && len(r.Errors) > 0:
			c.Outcomes = append(c.Outcomes, model.LastOutcome{Controller: controllerLabel(controller), Time: r.LastFailure, Failed: true, Error: model.OrNull(r.Errors[len(r.Errors)-1])})
		}
	}
}

func controllerLabel(controller *rules.Controller) string {
	return cmp.Or(controller.ID.String(), controller.Workload.Name, "unnamed controller")
}

func writerLabel(w model.Writer) string {
	name := format.Writer(w.User)
	if _, account := w.ServiceAccount(); w.Agent != "" && w.Agent != account {
		name += " (" + w.Agent + ")"
	}
	return name
}
