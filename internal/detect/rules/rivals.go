package rules

import (
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
)

// rivals names the other operators in a fight, which an incident belongs to as much as to its own.
// The evidence may know one by its workload, its service account or its field manager, so each of
// those names counts.
func (c *candidate) rivals(incident *model.Incident) (names []string) {
	if incident.Cause != CauseCompetingWriter || incident.Severity <= model.SeverityInfo {
		return nil
	}
	for _, writer := range incident.Writers {
		user, _, _ := strings.Cut(writer, " (")
		if _, account := (model.Writer{User: user}).ServiceAccount(); account != "" {
			user = account
		}
		names = append(names, user)
	}
	var audited writerCounts
	switch {
	case c.Fight != nil:
		audited = c.Fight.Writers
	case c.HotLoop != nil:
		audited = c.HotLoop.Writes
	case c.Conflict != nil:
		audited = c.Conflict.Audited
		for _, p := range c.Conflict.Parties {
			if p.Lost > 0 || p.Passes*2 >= c.Count {
				names = append(names, p.Controller.Operator)
			}
		}
	}
	for _, w := range audited.main() {
		names = append(names, w.Writer.Operator)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" || name == string(incident.Operator) })
}
