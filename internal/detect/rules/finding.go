package rules

import (
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/explain"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/wording"
)

// Finding is an incident that has no id and no problem yet, with what is needed to track it.
type Finding struct {
	model.Incident
	// Wording is the error without its variable parts, where that tells problems apart.
	Wording string
	// AcrossControllers tells that Wording alone names the problem, whichever controller and cause an incident has.
	AcrossControllers bool
	// WaitsOn is the operator fault whose problem the incident belongs to, or nil.
	WaitsOn *Fault
	// Rivals are the other operators in a fight.
	Rivals []string
	// Retired is the time of the observation after which nothing could change the
	// incident, or zero while something can.
	Retired model.Time
	// Provisional tells that new evidence about other objects could change the finding.
	Provisional bool
}

// FirstID is the id that an incident is given when it is first found.
func (f *Finding) FirstID() model.ID {
	if f.Type == TypeOperatorFault { // Several causes may begin at once.
		return model.NewID("incident", f.ObjectID.String(), string(f.Type), model.ID(f.FirstSeen).String(), string(f.Cause))
	}
	return model.NewID("incident", f.ObjectID.String(), string(f.Type), model.ID(f.FirstSeen).String())
}

// ProblemGroup is shared by the incidents that are one problem, unless their sites differ.
func (f *Finding) ProblemGroup() model.ID {
	if f.WaitsOn != nil {
		return f.WaitsOn.Group
	}
	if f.AcrossControllers {
		return model.NewID("problem", f.Object.Cluster, string(f.Type), f.Wording)
	}
	return model.NewID("problem", f.Object.Cluster, string(f.Operator), string(f.Controller),
		string(f.Type), string(f.Cause), f.Wording)
}

// HarmfulImages are the images that count against a finding's problem. A harmless race
// in a new image is no sign that the problem goes on.
func (f *Finding) HarmfulImages() []string {
	if f.Severity <= model.SeverityInfo {
		return nil
	}
	return f.Images
}

// report is what a rule's explain hook reads and fills in. The fields of [model.Incident]
// are its own, and those that the candidate knows are already set.
type report struct {
	explain.Draft
	finding   *Finding
	object    *Object
	candidate *candidate
	lookup    ClusterLookup
}

// groupBy makes one problem of a controller's incidents whose text differs only in its
// variable parts. Without it they are grouped by their site. The text is part of the
// problem's id, which mutes belong to, so a released rule must keep passing the same one.
func (r report) groupBy(text string) {
	r.finding.Wording = wording.OfProblem(text, r.Object.Name, r.Object.Namespace.Value)
	if r.Operator == "" && r.Controller == "" {
		r.finding.Wording = r.Object.Label() + ": " + r.finding.Wording
	}
}

// kubectl gives a command on the incident's object.
func (r report) kubectl(verb, flags string) string { return explain.Kubectl(verb, r.Object, flags) }

// finding turns a candidate into an incident, and reports whether it is one.
func (o *Object) finding(c *candidate, lookup ClusterLookup, at moment) (Finding, bool) {
	if c.pending() || o.suppressedBy(c) != nil || c.rule.hooks.isReportedElsewhere(o, c, lookup) || o.config.ignores(o.identity, c.Controller) ||
		c.rule.hooks.isUnproven(o, c, lookup) {
		return Finding{}, false
	}
	f := Finding{Incident: model.Incident{
		Type: c.Type, Cause: CauseUnknown, State: model.StateOpen, Object: o.identity, ObjectID: o.ID(),
		Operator: model.OrNull(c.Controller.Operator), OperatorNamespace: model.OrNull(c.Workload.Namespace),
		Controller: model.OrNull(c.Controller.Controller),
		FirstSeen:  c.First, LastSeen: c.Last, Count: c.Count, PerMinute: c.perMinute(),
		Site: model.OrNull(c.Site), Error: model.OrNull(c.Error),
		Writers: []string{}, Images: append([]string{}, c.Images...), Evidence: c.Evidence,
		Observed: []string{}, Inferred: []string{}, Missing: []string{},
	}}
	f.Severity, f.CurrentSeverity = o.severities(c)
	o.end(&f, c, lookup, at)
	c.rule.hooks.explain(report{explain.Draft{Incident: &f.Incident}, &f, o, c, lookup})
	f.Rivals = c.rivals(&f.Incident)
	// The operator may yet turn out to have gone on logging, or to have started again.
	f.Provisional = f.Provisional || f.Ending == model.EndedSilent && f.LastSeen.Dated() && !c.rule.IsState
	return f, o.config.RuleIgnoring(&f.Incident) < 0
}

// perMinute gives a rate, to one decimal, only over a span that is long enough to have one.
func (c *candidate) perMinute() *float64 {
	span := c.Last.Sub(c.First)
	if c.Untimed || c.rule.IsState || c.Count < 3 || span < 10*time.Second {
		return nil
	}
	return new(float64(int64(float64(c.Count-1)/span.Minutes()*10+0.5)) / 10)
}
