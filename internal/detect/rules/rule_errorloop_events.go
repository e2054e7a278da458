package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/counting"
	"github.com/loopwatch/loopwatch/internal/detect/explain"
	"github.com/loopwatch/loopwatch/internal/kube/condition"
	"github.com/loopwatch/loopwatch/internal/kube/event"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// An error loop also shows as a Warning Event that keeps coming.

// seriesLag is how far behind the events.k8s.io recorder may be with an Event's repeats.
const seriesLag = 30 * time.Minute

// WarningThresholds tell a Warning Event that lasts from one that passes.
type WarningThresholds struct {
	Count int64         `yaml:"count"`
	For   time.Duration `yaml:"for"`
}

func (o *Object) warningsLoop(at model.Time) bool {
	for _, w := range o.Events.Warnings {
		count, first := w.since(o.warningsOver())
		if _, looping := o.isLoop(w, count, first, at); looping {
			return true
		}
	}
	return false
}

// warningsOver is the time up to which the Warnings are known to be past. A step is weaker than a
// success: it counts only until the next Warning, and not against a status that tells of failure.
func (o *Object) warningsOver() model.Time {
	if settled := o.Events.settled(); settled != 0 && (o.SnapshotAt < settled || !o.statusFails()) {
		return max(o.Events.Succeeded, settled)
	}
	return o.Events.Succeeded
}

func (o *Object) statusFails() bool {
	return o.Snapshot != nil && slices.ContainsFunc(o.Snapshot.Conditions, func(c model.Condition) bool {
		return (condition.SaysFailed(c) || condition.SaysUnready(c)) && !o.isAtRest(c)
	})
}

// judgeWarnings opens, extends or ends the loop that Events show, after an Event or a snapshot.
func (o *Object) judgeWarnings(observation *model.Observation) {
	if o.Events == nil {
		return
	}
	at, loop, history := observation.Time, o.ongoing(TypeErrorLoop), o.Events
	history.Succeeded = max(history.Succeeded, o.lastSuccess())
	exempt := o.isExemptFromWarnings()
	if loop != nil && loop.ErrorLoop.Warning == "" {
		// The log tells it. Events that repeat bear out a slow loop whose log may hide successes.
		loop.ErrorLoop.Unproven = loop.ErrorLoop.Unproven && !o.warningsLoop(at)
		return
	}
	over := o.warningsOver()
	if loop != nil && (exempt || over.Sub(loop.Last) > passWritesWithin) {
		o.recover(loop, at)
		loop = nil
	}
	if exempt {
		return
	}
	for _, w := range history.Warnings {
		count, first := w.since(over)
		lasts, looping := o.isLoop(w, count, first, at)
		switch {
		case loop == nil && looping:
			loop = o.openWarningLoop(w, first, observation)
		case loop == nil || loop.ErrorLoop.Warning != w.Latest.Reason:
			continue
		case !looping && at.Sub(loop.SnapshotAt) < sameArrival && count > 0 && first > loop.First:
			o.drop(loop) // The same list holds a success between the Warnings.
			return
		}
		loop.First, loop.Count, loop.Error = min(loop.First, first), max(loop.Count, count), w.Latest.Message
		loop.Evidence = []model.Evidence{w.Evidence}
		loop.extend(max(loop.Last, w.Latest.Last), max(lasts, o.mainThresholds().ErrorLoop.Quiet), model.SeverityWarning)
		return
	}
}

// failsOnlyInEvents reports whether a pass may have failed though it logged no error.
func (c *candidate) failsOnlyInEvents(by *Controller, pass *counting.Pass) bool {
	return c.ErrorLoop.Warning != "" && by.Outcomes.LastFailure == 0 && by.Outcomes.LastSuccess < pass.Began
}

// lastSuccess is the latest time at which the log or status showed that all was well.
func (o *Object) lastSuccess() (last model.Time) {
	for _, c := range o.Controllers {
		// A pass with no error proves little where failures go to Events only.
		if last = max(last, c.Outcomes.LastSuccess); c.Outcomes.LastFailure != 0 {
			last = max(last, c.Outcomes.LastClean)
		}
	}
	if o.Snapshot != nil && condition.AllIsWell(o.Snapshot) {
		last = max(last, o.Snapshot.LastTransition(), min(o.lastStatusWrite(), o.SnapshotAt))
	}
	return last
}

// isLoop reports whether a Warning is a loop that still goes on, and how long it may pause.
func (o *Object) isLoop(w *warning, count int64, first, now model.Time) (pause time.Duration, looping bool) {
	limits, span := &o.mainThresholds().ErrorLoop, w.Latest.Last.Sub(first)
	if count < limits.Events.Count || span < limits.Events.For {
		return 0, false
	}
	usualGap := span / time.Duration(count-1)
	if pause = max(limits.Gap, min(2*usualGap, eventsLive)); w.Latest.Series {
		pause += seriesLag
	}
	// Failures that are far apart may have had silent successes between them.
	failing := o.statusFails() || event.TellsOfFailure(w.Latest.Reason) && usualGap <= limits.Gap
	return pause, failing && now.Sub(w.Latest.Last) <= pause
}

func (o *Object) openWarningLoop(w *warning, first model.Time, observation *model.Observation) *candidate {
	loop := &candidate{Type: TypeErrorLoop, First: first, Guessed: true, SnapshotAt: observation.Time, rule: Of(TypeErrorLoop)}
	loop.ErrorLoop, loop.Controller.Operator = &errorLoopState{Warning: w.Latest.Reason}, w.Latest.Reporter
	if main := o.mainController(); main != nil {
		loop.Controller, loop.Workload = main.ID, main.Workload
	}
	o.Candidates = append(o.Candidates, loop)
	return loop
}

func explainWarnings(r report) {
	loop := r.candidate
	reason, span := loop.ErrorLoop.Warning, format.Duration(loop.Last.Sub(loop.First))
	r.groupBy(loop.Error)
	r.Observe("The Warning %s came %s in %s, the last%s.", reason, format.Plural(loop.Count, "time"), span, explain.At(loop.Last))
	r.observeDeletionUnderWay()
	r.Infer("Each stands for a failed pass. More may have failed, since a recorder drops repeats.")
	r.Summary = fmt.Sprintf("%s has kept failing with %s for %s%s.", r.Object, reason, span, explain.Because(loop.Error))
	r.Advice = explain.StepFor(loop.Error, "Compare the error with the object's spec: "+r.kubectl("describe", "")+".")
	r.Fix = "Report the error in a condition. If no retry can help, return a terminal error."
	if missing := r.explainDependency(loop.Error, loop.Last, nil); missing != nil && missing.facts == nil {
		r.Advice = fmt.Sprintf("Create %s, or correct the reference to it: %s.", missing.label(), r.kubectl("edit", ""))
	}
}

// uncountedWarning returns a recent Warning that may be a loop, for all that its table shows, or nil.
func (o *Object) uncountedWarning() *model.LastFailure {
	if o.Events == nil || o.isExemptFromWarnings() {
		return nil
	}
	for _, w := range o.Events.Warnings {
		if e := w.Latest; e.Uncounted && event.TellsOfFailure(e.Reason) && e.Age <= o.mainThresholds().ErrorLoop.Gap && e.Last > o.warningsOver() {
			return &model.LastFailure{At: e.Last, Until: e.Last.Add(eventsLive), Warning: e.Reason, Error: e.Message}
		}
	}
	return nil
}

func (o *Object) isExemptFromWarnings() bool {
	return o.Snapshot != nil && o.Snapshot.Paused || o.Facts != nil && o.Facts.Exists == 0
}
