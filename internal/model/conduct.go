package model

import (
	"cmp"
	"slices"
)

// MaxMilestones is how many of a workload's latest milestones are kept.
const MaxMilestones = 64

// Conduct is what a log shows of the program that wrote it. Order and repeats do not change it.
type Conduct struct {
	// IsOperator tells of a line that only an operator writes.
	IsOperator bool
	// LogsOutcomes tells of a line that starts a pass, or closes one that did not fail.
	LogsOutcomes bool
	// Milestones are the latest, oldest first.
	Milestones []Milestone
}

// Milestone is a moment at which a controller's workers started, or the process failed.
type Milestone struct {
	// At counts nanoseconds, as [Time] does, also in JSON.
	At int64 `json:"at"`
	// Controller is empty if the line names none.
	Controller string `json:"controller"`
	Exit       bool   `json:"exit"`
}

// Add adds what other lines of the same workload show.
func (c *Conduct) Add(other Conduct) {
	c.IsOperator, c.LogsOutcomes = c.IsOperator || other.IsOperator, c.LogsOutcomes || other.LogsOutcomes
	if len(other.Milestones) == 0 {
		return
	}
	all := slices.Concat(c.Milestones, other.Milestones)
	slices.SortFunc(all, func(a, b Milestone) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Controller, b.Controller), cmp.Compare(bit(a.Exit), bit(b.Exit)))
	})
	all = slices.Compact(all)
	c.Milestones = all[max(0, len(all)-MaxMilestones):]
}
