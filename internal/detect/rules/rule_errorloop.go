package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/counting"
	"github.com/loopwatch/loopwatch/internal/detect/explain"
	"github.com/loopwatch/loopwatch/internal/kube/condition"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// An error loop is passes that keep failing with one error, or any panic.
const (
	TypeErrorLoop model.IncidentType = "error-loop"

	CausePanic model.Cause = "panic"
)

var errorLoopRule = Rule{
	Type: TypeErrorLoop, Noun: "error loop", Unit: "failed pass",
	Causes:       []model.Cause{CausePanic, CauseMissingDependency},
	endsOnDelete: true, endsOnSuccess: true,
	suppresses: []model.IncidentType{TypeHotLoop},
	hooks:      errorLoopHooks{},
}

// ErrorLoopThresholds tell lasting failure from ordinary back-off.
type ErrorLoopThresholds struct {
	// A warning is Passes in a row that fail with one wording, over at least For and at most Gap apart.
	Passes int64         `yaml:"passes"`
	For    time.Duration `yaml:"for"`
	Gap    time.Duration `yaml:"gap"`
	// Quiet is how long without a failure ends the incident.
	Quiet time.Duration `yaml:"quiet"`
}

func (t *ErrorLoopThresholds) metBy(streak *counting.Streak) bool {
	return streak != nil && streak.Passes >= t.Passes && streak.Last.Sub(streak.First) >= t.For
}

type errorLoopState struct {
	Panic bool `cbor:"Panic"`
}

type errorLoopHooks struct{ noHooks }

func (errorLoopHooks) setDefaults(t *Thresholds) {
	// controller-runtime's back-off stops growing at 1000 s, just under 17 minutes.
	t.ErrorLoop = ErrorLoopThresholds{Passes: 5, For: time.Minute, Gap: 17 * time.Minute, Quiet: 40 * time.Minute}
}

func (errorLoopHooks) requirements(t *Thresholds) []requirement {
	return []requirement{
		{"error_loop.passes", "must be at least 2", t.ErrorLoop.Passes >= 2},
		positive("error_loop.for", t.ErrorLoop.For),
		positive("error_loop.gap", t.ErrorLoop.Gap),
		{"error_loop.quiet", "must be at least error_loop.gap", t.ErrorLoop.Quiet >= t.ErrorLoop.Gap},
	}
}

func (errorLoopHooks) onFailure(c *Controller, pass *counting.Pass, line *model.Observation) {
	limits, streak := &c.thresholds.ErrorLoop, c.Outcomes.Streak
	panicked := line.Signature.Action == model.ActionPanic
	looping := pass != nil && pass.InStreak && limits.metBy(streak)

	loop := c.object.ongoing(TypeErrorLoop)
	switch {
	case c.ignored, loop != nil && loop.Controller != c.ID, loop == nil && !looping && !panicked:
		return
	case loop == nil:
		loop = c.openAt(TypeErrorLoop, line)
		loop.ErrorLoop, loop.Count, loop.Untimed = &errorLoopState{}, 1, line.Signature.Precision == model.PrecisionNone
		if looping {
			loop.First, loop.Count, loop.Evidence = streak.First, streak.Passes, slices.Clone(streak.Evidence)
		}
	case pass != nil && !pass.FailureReported:
		loop.Count++
	}
	switch {
	case panicked && (!loop.ErrorLoop.Panic || loop.Site == ""):
		loop.ErrorLoop.Panic, loop.Error, loop.Site = true, line.Detail.Error, line.Detail.Site
	case looping && !loop.ErrorLoop.Panic:
		loop.Error, loop.Site = streak.Error, streak.Site
	}
	loop.extend(line.Time, limits.Quiet, model.SeverityWarning)
	loop.addEvidence(line)
}

func (errorLoopHooks) onSuccess(c *Controller, pass *counting.Pass) {
	if loop := c.object.ongoing(TypeErrorLoop); loop != nil && loop.Controller == c.ID {
		c.object.recover(loop, pass.Last)
	}
}

func (errorLoopHooks) onSnapshot(o *Object, snapshot *model.Observation) {
	if loop := o.ongoing(TypeErrorLoop); loop != nil && condition.RecoveredAfter(o.Snapshot, loop.Last) {
		o.recover(loop, snapshot.Time)
	}
}

// accountsFor takes a hot loop whose passes mostly fail for retries with no back-off.
func (errorLoopHooks) accountsFor(_ *Object, loop, hotLoop *candidate) bool {
	return hotLoop.within(loop) && loop.Count*2 >= hotLoop.Count
}

func (errorLoopHooks) explain(r report) {
	loop := r.candidate
	r.Observe("%s failed%s, the last%s.", format.Plural(loop.Count, "pass"), r.Pace(), explain.At(loop.Last))
	if loop.ErrorLoop.Panic {
		explainPanic(r)
		return
	}
	r.groupBy(loop.Error)
	r.Summary = fmt.Sprintf("%s failed %s in a row%s.", r.Object, format.Plural(loop.Count, "pass"), explain.Because(loop.Error))
	r.Advice = "Act on the error. The controller retries by itself, up to 17 minutes apart."
	r.Fix = "Report the error in a condition. If no retry can help, return a terminal error."
	if missing := r.explainDependency(loop.Error, loop.Last, nil); missing != nil {
		r.Advice = fmt.Sprintf("Create %s, or correct the reference to it. The controller retries by itself.", missing.label())
		if missing.facts != nil {
			r.Advice = fmt.Sprintf("%s exists by now: wait for the next retry, or edit the object to bring it on.", missing.label())
		}
		r.Fix = "Watch the dependency, and wait for it with a condition in place of an error."
	}
}

func explainPanic(r report) {
	loop := r.candidate
	r.Cause = CausePanic
	if loop.Site == "" {
		r.groupBy(loop.Error)
	} else {
		r.Observe("The panic comes from %s.", loop.Site)
	}
	r.Summary = fmt.Sprintf("The controller panics on %s%s.", r.Object, explain.Because(loop.Error))
	r.Advice = "Compare its spec with an object that works, since a field that is left out is the usual trigger: " + r.kubectl("get", "-o yaml") + "."
	r.Fix = "Guard the value that the stack trace points at, and validate or default it in the CRD's schema."
}
