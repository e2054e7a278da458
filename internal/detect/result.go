package detect

import (
	"cmp"
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Result is what a machine concludes about its key.
type Result struct {
	// Objects are those with a count, an incident, or facts from the cluster.
	Objects []model.ObjectSummary
	// Findings leaves out those that were retired before the machine's checkpoint.
	Findings    []rules.Finding
	Controllers []ControllerCounts
	Images      []ImageCount
	// Due is when the result may change with no new evidence, or zero.
	Due model.Time
	// Limits are those that the observations since the checkpoint have reached.
	Limits limit.Set
}

// ControllerCounts are one controller's share of a key's counts.
type ControllerCounts struct {
	Controller string
	model.Counts
}

// Candidates counts what the clock may end or open, and those of them that are no incident yet.
func (m *Machine) Candidates() (all, pending int) {
	for _, o := range m.objects {
		for _, c := range o.Candidates {
			if all++; c.PendingUntil != 0 {
				pending++
			}
		}
	}
	return all, pending
}

// Conclude gives the result as of now. The latest evidence reached the server at arrived,
// which is zero for a file. The machine must not be used afterwards.
func (m *Machine) Conclude(now, arrived model.Time) Result {
	result := Result{Findings: m.retired, Limits: m.reached}
	for _, o := range m.objects {
		failure := o.Doubt(m.lookup)
		findings, due := o.Conclude(now, arrived, m.lookup)
		if result.Due = model.Sooner(result.Due, due); result.Findings == nil {
			result.Findings = findings
		} else {
			result.Findings = append(result.Findings, findings...)
		}
		if o.Type.IsOperator() {
			result.addImages(model.Runner{Workload: model.Workload{Namespace: m.key.Namespace.Value, Name: m.key.Name}}.Starts(), o.ImageStarts)
			continue
		}
		if summary := o.Summary(); len(findings) > 0 || failure != nil || summary.Counts != (model.Counts{}) || summary.ClusterFacts != nil {
			summary.LastFailure = failure
			result.addObject(summary)
		}
		for _, c := range o.AllControllers() {
			result.addCounts(c.ID.Controller, c.Counts())
			result.addImages(model.Runner{Workload: c.Workload, Controller: c.ID.Controller}, c.Images)
			for _, seen := range c.Sightings {
				result.addImage(ImageCount{ImageRun: seen.Run, Problem: seen.Problem})
			}
		}
	}
	return result
}

// addObject merges two objects with one id. Their types differ only in how much of them was stated.
func (r *Result) addObject(summary model.ObjectSummary) {
	at := slices.IndexFunc(r.Objects, func(known model.ObjectSummary) bool { return known.ID == summary.ID })
	if at < 0 {
		r.Objects = append(r.Objects, summary)
		return
	}
	known := &r.Objects[at]
	known.Counts, known.LastFailure = known.Plus(summary.Counts), cmp.Or(known.LastFailure, summary.LastFailure)
	known.FirstSeen, known.LastSeen = min(known.FirstSeen, summary.FirstSeen), max(known.LastSeen, summary.LastSeen)
}

func (r *Result) addCounts(controller string, counts model.Counts) {
	if at := slices.IndexFunc(r.Controllers, func(known ControllerCounts) bool { return known.Controller == controller }); at >= 0 {
		r.Controllers[at].Counts = r.Controllers[at].Plus(counts)
	} else {
		r.Controllers = append(r.Controllers, ControllerCounts{controller, counts})
	}
}
