package detect

import (
	"cmp"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Family is shared by the incidents that are one problem unless their sites differ.
func (f *Finding) ProblemGroup() model.ID {
	return model.NewID("problem", f.Object.Cluster, string(f.Operator), string(f.Controller),
		string(f.Type), string(f.Cause), f.Wording)
}

// ProblemSlot is a problem's place in its family.
type ProblemSlot struct {
	ID   model.ID
	Site string
}

// ProblemSlots are the problems of one family. The first has the family's id, takes the first
// site that is seen, and holds the incidents with no site, which so never split a problem.
type ProblemSlots []ProblemSlot

// Assign returns the problem that a finding of this family belongs to, adding one if need be.
func (s *ProblemSlots) Assign(finding *Finding) ProblemSlot {
	family, site := finding.ProblemGroup(), string(finding.Site)
	if finding.Wording != "" {
		site = "" // The wording already tells this problem from the others.
	}
	first := slices.IndexFunc(*s, func(seat ProblemSlot) bool { return seat.ID == family })
	if first < 0 {
		first, *s = len(*s), append(*s, ProblemSlot{ID: family})
	}
	if (*s)[first].Site == "" {
		(*s)[first].Site = site
	}
	if site == "" {
		return (*s)[first]
	}
	at := slices.IndexFunc(*s, func(seat ProblemSlot) bool { return seat.Site == site })
	if at < 0 {
		at, *s = len(*s), append(*s, ProblemSlot{ID: model.NewID(family.String(), site), Site: site})
	}
	return (*s)[at]
}

// groupProblems gives each finding its problem, and returns the problems by harm.
// The findings must be ordered by harm.
func groupProblems(findings []Finding) []model.Problem {
	type member struct{ problem, object model.ID }
	families, index, members := map[model.ID]ProblemSlots{}, map[model.ID]int{}, map[member]bool{}
	problems := []model.Problem{}
	for i := range findings {
		finding := &findings[i]
		family := finding.ProblemGroup()
		seats := families[family]
		seat := seats.Assign(finding)
		families[family], finding.Problem = seats, seat.ID
		if _, found := index[seat.ID]; !found {
			index[seat.ID], problems = len(problems), append(problems, problemOf(finding))
		}
		problem := &problems[index[seat.ID]]
		problem.Site = model.OrNull(seat.Site)
		include(problem, finding)
		if key := (member{seat.ID, finding.ObjectID}); !members[key] {
			members[key] = true
			problem.Objects++
		}
	}
	slices.SortFunc(problems, func(a, b model.Problem) int {
		return cmp.Or(cmp.Compare(b.HarmRank(), a.HarmRank()), cmp.Compare(b.Count, a.Count), cmp.Compare(a.ID, b.ID))
	})
	return problems
}

func problemOf(worst *Finding) model.Problem {
	return model.Problem{
		ID: worst.Problem, Cluster: worst.Object.Cluster, Type: worst.Type, Cause: worst.Cause, State: model.StateResolved,
		Operator: worst.Operator, OperatorNamespace: worst.OperatorNamespace, Controller: worst.Controller,
		FirstSeen: worst.FirstSeen, Worst: worst.ID, Summary: worst.Summary, Advice: worst.Advice,
		Images: []string{}, Triage: model.Triage{State: model.TriageNew},
	}
}

func include(problem *model.Problem, finding *Finding) {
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
