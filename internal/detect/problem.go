package detect

import (
	"cmp"
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// ProblemSlot is one problem of a group, and the call site that it stands for.
type ProblemSlot struct {
	ID   model.ID
	Site string
}

// ProblemSlots are the problems of one group (see [rules.Finding.ProblemGroup]), one for each
// call site. The first has the group's id and the first site that is seen. It also takes the
// incidents with no site, so that a lost stack trace never splits a problem.
type ProblemSlots []ProblemSlot

// Assign returns the problem that a finding of this group belongs to, adding one if need be.
func (s *ProblemSlots) Assign(finding *rules.Finding) ProblemSlot {
	group, site := finding.ProblemGroup(), string(finding.Site)
	if finding.Wording != "" {
		site = "" // The wording already tells this problem from the others.
	}
	if finding.WaitsOn != nil {
		site = finding.WaitsOn.Site
	}
	first := slices.IndexFunc(*s, func(slot ProblemSlot) bool { return slot.ID == group })
	if first < 0 {
		first, *s = len(*s), append(*s, ProblemSlot{ID: group})
	}
	if (*s)[first].Site == "" {
		(*s)[first].Site = site
	}
	if site == "" {
		return (*s)[first]
	}
	at := slices.IndexFunc(*s, func(slot ProblemSlot) bool { return slot.Site == site })
	if at < 0 {
		at, *s = len(*s), append(*s, ProblemSlot{ID: model.NewID(group.String(), site), Site: site})
	}
	return (*s)[at]
}

// groupProblems gives each finding its problem, and returns the problems by harm.
// The findings must be ordered by harm.
func groupProblems(findings []*rules.Finding) []model.Problem {
	type member struct{ problem, object model.ID }
	groups, index, members := map[model.ID]ProblemSlots{}, map[model.ID]int{}, map[member]bool{}
	problems := []model.Problem{}
	for _, finding := range findings {
		group := finding.ProblemGroup()
		slots := groups[group]
		slot := slots.Assign(finding)
		groups[group], finding.Problem = slots, slot.ID
		if _, found := index[slot.ID]; !found {
			index[slot.ID], problems = len(problems), append(problems, problemOf(finding))
		}
		problem := &problems[index[slot.ID]]
		if finding.Type == rules.TypeOperatorFault { // An object that waits on it may have come first.
			problem.Type, problem.Cause, problem.Operator, problem.Controller = finding.Type, finding.Cause, finding.Operator, finding.Controller
		}
		problem.Site = model.OrNull(slot.Site)
		include(problem, finding)
		if key := (member{slot.ID, finding.ObjectID}); !members[key] {
			members[key] = true
			problem.Objects++
		}
	}
	slices.SortFunc(problems, func(a, b model.Problem) int {
		return cmp.Or(cmp.Compare(b.HarmRank(), a.HarmRank()), cmp.Compare(b.Count, a.Count), cmp.Compare(a.ID, b.ID))
	})
	return problems
}

func problemOf(worst *rules.Finding) model.Problem {
	return model.Problem{
		ID: worst.Problem, Cluster: worst.Object.Cluster, Type: worst.Type, Cause: worst.Cause, State: model.StateResolved,
		Operator: worst.Operator, OperatorNamespace: worst.OperatorNamespace, Controller: worst.Controller,
		FirstSeen: worst.FirstSeen, Worst: worst.ID, Summary: worst.Summary, Advice: worst.Advice,
		Images: []string{}, Triage: model.Triage{State: model.TriageNew},
	}
}

func include(problem *model.Problem, finding *rules.Finding) {
	problem.Incidents++
	problem.Count += finding.Count
	problem.Severity = max(problem.Severity, finding.Severity)
	problem.CurrentSeverity = max(problem.CurrentSeverity, finding.CurrentSeverity)
	problem.FirstSeen, problem.LastSeen = min(problem.FirstSeen, finding.FirstSeen), max(problem.LastSeen, finding.LastSeen)
	for _, image := range finding.HarmfulImages() {
		if !slices.Contains(problem.Images, image) {
			problem.Images = append(problem.Images, image)
		}
	}
	if finding.State == model.StateOpen {
		problem.State = model.StateOpen
	}
}
