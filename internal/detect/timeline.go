package detect

import (
	"cmp"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

const (
	maxTimelineLanes = 12
	maxRestarts      = 32
	linesPerEvent    = 8
)

// Timeline feeds the machine as [Machine.Feed] does, and charts what that adds to one
// object since a time. It fits the range to the evidence that lies within it.
func (m *Machine) Timeline(id model.ID, observations []model.Observation, from, now model.Time) model.Timeline {
	isOurs := func(observation *model.Observation) bool {
		at, found := m.roles.cast.index(observation.Signature.ID())
		return found && !m.roles.roles[at].away &&
			objectID(model.Object{Cluster: m.cluster, Type: m.roles.types[m.roles.roles[at].object], Key: m.key}) == id
	}
	ours := map[*model.LineSignature]bool{}
	c := chart{Timeline: model.Timeline{Lanes: []model.TimelineLane{}, Lines: []model.TimelineLine{}, Outcomes: []model.LastOutcome{}}}
	shown := func(observation *model.Observation) bool {
		if _, known := ours[observation.Signature]; !known {
			ours[observation.Signature] = isOurs(observation)
		}
		return ours[observation.Signature] && observation.Time >= from
	}
	for i := range observations {
		if observation := &observations[i]; shown(observation) && observation.Signature.Action != model.ActionSnapshot {
			c.From, c.Until = cmp.Or(c.From, observation.Time), observation.Time
		}
	}
	for i := range observations {
		observation := &observations[i]
		if !shown(observation) {
			m.Feed(observations[i : i+1])
			continue
		}
		c.feed(m, observation)
	}
	for _, o := range m.objects {
		if objectID(o.identity) == id {
			c.conclude(o, now)
		}
	}
	return c.Timeline
}

// chart is a timeline being drawn.
type chart struct {
	model.Timeline
	// pods are those that each lane has had a pass from.
	pods map[*lane][]model.ID
}

func (c *chart) feed(m *Machine, observation *model.Observation) {
	at, _ := m.roles.cast.index(observation.Signature.ID())
	l := m.route(at).lane
	var before model.Counts
	if l != nil {
		before = l.counts()
		before.Conflicts = l.Logged
	}
	m.Feed([]model.Observation{*observation})
	c.keepLine(observation)

	switch event := observation.Signature.Action; {
	case event == model.ActionWrite:
		c.lane(writerLabel(observation.Detail.Write.Writer), true).Writes[c.step(observation.Time)]++
	case event == model.ActionRejection:
		c.lane(writerLabel(observation.Detail.Write.Writer), true).Conflicts[c.step(observation.Time)]++
	case !event.FromCluster():
		after, row, step := l.counts(), c.lane(laneLabel(l), false), c.step(observation.Time)
		row.Passes[step] += max(0, after.Reconciles-before.Reconciles)
		row.Conflicts[step] += l.Logged - before.Conflicts
		if observation.Detail != nil && observation.Detail.Rejected == nil {
			row.Failures[step] += max(0, after.Failures-before.Failures)
		}
		c.notePod(l, row, observation)
	}
}

func (c *chart) step(at model.Time) int {
	share := float64(at-c.From) / float64(c.Until-c.From+1)
	return min(int(share*model.TimelineSteps), model.TimelineSteps-1)
}

// lane returns the row of a name. When there are too many, the last holds all the others.
func (c *chart) lane(name string, audited bool) *model.TimelineLane {
	find := func() int {
		return slices.IndexFunc(c.Lanes, func(row model.TimelineLane) bool { return row.Name == name && row.Audited == audited })
	}
	if find() < 0 && len(c.Lanes) >= maxTimelineLanes {
		name = "others"
	}
	if find() < 0 {
		c.Lanes = append(c.Lanes, model.TimelineLane{Name: name, Audited: audited, Restarts: []model.Restart{}})
	}
	return &c.Lanes[find()]
}

func (c *chart) notePod(l *lane, row *model.TimelineLane, observation *model.Observation) {
	source, known := observation.Source, c.pods[l]
	if slices.Contains(known, source.ID()) || len(known) > maxRestarts {
		return
	}
	if c.pods == nil {
		c.pods = map[*lane][]model.ID{}
	}
	if c.pods[l] = append(known, source.ID()); len(known) > 0 {
		row.Restarts = append(row.Restarts, model.Restart{Time: observation.Time, Pod: source.Label(), Image: model.OrNull(source.Image)})
	}
}

func (c *chart) keepLine(observation *model.Observation) {
	if observation.Text == "" {
		return
	}
	line := model.TimelineLine{Evidence: evidenceOf(observation), Event: observation.Signature.Action.String()}
	// A line about a conflict is observed twice, and the second time as what it is.
	if n := len(c.Lines); n > 0 && c.Lines[n-1].Evidence == line.Evidence {
		c.Lines = c.Lines[:n-1]
	}
	oldest, alike := -1, 0
	for i, kept := range slices.Backward(c.Lines) {
		if kept.Event == line.Event {
			oldest, alike = i, alike+1
		}
	}
	if alike >= linesPerEvent {
		c.Lines = slices.Delete(c.Lines, oldest, oldest+1)
	}
	c.Lines = append(c.Lines, line)
}

func (c *chart) conclude(o *object, now model.Time) {
	c.Status, c.StatusAt = o.Status, o.StatusAt
	for _, l := range o.Lanes {
		switch r := l.latestRecord(now); {
		case r.Clean != 0:
			c.Outcomes = append(c.Outcomes, model.LastOutcome{Controller: laneLabel(l), Time: r.Clean})
		case r.Failed != 0 && len(r.Errors) > 0:
			c.Outcomes = append(c.Outcomes, model.LastOutcome{Controller: laneLabel(l), Time: r.Failed, Failed: true, Error: model.OrNull(r.Errors[len(r.Errors)-1])})
		}
	}
}

func laneLabel(l *lane) string {
	return cmp.Or(describe(l.Actor), l.Workload.Name, "unnamed controller")
}

func writerLabel(w model.Writer) string {
	name := format.Writer(w.User)
	if _, account := w.ServiceAccount(); w.Agent != "" && w.Agent != account {
		name += " (" + w.Agent + ")"
	}
	return name
}
