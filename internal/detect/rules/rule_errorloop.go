package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/counting"
	"github.com/loopwatch/loopwatch/internal/detect/explain"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/kube/condition"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// An error loop is passes that keep failing, or any panic.
const (
	TypeErrorLoop model.IncidentType = "error-loop"

	CausePanic model.Cause = "panic"
)

var errorLoopRule = Rule{
	Type: TypeErrorLoop, Noun: "error loop", Unit: "failed pass",
	Causes:       []model.Cause{CausePanic, CauseMissingDependency},
	endsOnDelete: true, endsOnSuccess: true, endsOnRestart: true, needsSuccess: true,
	suppresses: []model.IncidentType{TypeHotLoop},
	hooks:      errorLoopHooks{},
}

// ErrorLoopThresholds tell lasting failure from ordinary back-off.
type ErrorLoopThresholds struct {
	// A warning is Passes in a row that fail, over at least For and at most Gap apart.
	Passes int64         `yaml:"passes"`
	For    time.Duration `yaml:"for"`
	Gap    time.Duration `yaml:"gap"`
	// Slow is the same for a log that shows clean passes, where a long gap hides no success.
	Slow   SlowLoopThresholds `yaml:"slow"`
	Events WarningThresholds  `yaml:"events"`
	// Quiet is how long without a failure ends the incident, unless its retries are slower.
	Quiet time.Duration `yaml:"quiet"`
}

// SlowLoopThresholds catch a controller that retries at its usual interval.
type SlowLoopThresholds struct {
	Passes int64         `yaml:"passes"`
	For    time.Duration `yaml:"for"`
	Gap    time.Duration `yaml:"gap"`
}

func (t *ErrorLoopThresholds) metBy(streak *counting.Streak) bool {
	return streak != nil && streak.Passes >= t.Passes && streak.Last.Sub(streak.First) >= t.For
}

// judge tells whether a controller's run of failures is a loop, and whether it is a slow one.
func (t *ErrorLoopThresholds) judge(outcomes *counting.Outcomes) (looping, slow bool) {
	run := outcomes.Run
	if run.Close.Passes >= t.Passes && run.Last.Sub(run.Close.First) >= t.For {
		return true, false
	}
	// If only other objects show clean passes, this one's may be silent. Chance failures hours
	// apart must then not pass for retries, which are close together or keep a pace.
	steady := (run.Gap - run.GapBefore).Abs() <= run.Gap/4
	retries := outcomes.LogsOutcomes || run.Close == run.All || steady
	slow = retries && run.All.Passes >= t.Slow.Passes && run.Last.Sub(run.All.First) >= t.Slow.For
	return slow, slow
}

type errorLoopState struct {
	Panic bool `cbor:"Panic"`
	// Unproven marks a slow loop whose own lines do not show that clean passes are logged.
	Unproven bool `cbor:"Unproven,omitempty"`
	// Loose marks a loop whose lines any program could have logged.
	Loose bool `cbor:"Loose,omitempty"`
	// Warning is the reason of the Events that show the loop, if no log does.
	Warning string `cbor:"Warning,omitempty"`
	// Retry is the time that is expected between two failures.
	Retry time.Duration `cbor:"Retry,omitempty"`
	// ByChance tells that no error had come twice when the loop took the one that it is known by.
	ByChance bool `cbor:"ByChance,omitempty"`
	// Latest is the latest error, if it is worded unlike the one that the loop is known by.
	Latest string `cbor:"Latest,omitempty"`
	// Suspect is a new image that has so far failed only in other ways.
	Suspect suspect `cbor:"Suspect,omitzero"`
	// Errors counts the passes by their latest wordings, and Counted is how many passes that covers.
	Errors  []errorCount `cbor:"Errors,omitempty"`
	Counted int64        `cbor:"Counted,omitempty"`
}

type errorLoopHooks struct{ noHooks }

func (errorLoopHooks) setDefaults(t *Thresholds) {
	// controller-runtime's back-off stops growing at 1000 s, just under 17 minutes.
	t.ErrorLoop = ErrorLoopThresholds{Passes: 5, For: time.Minute, Gap: 17 * time.Minute, Quiet: 40 * time.Minute}
	t.ErrorLoop.Events = WarningThresholds{Count: 5, For: 15 * time.Minute}
	t.ErrorLoop.Slow = SlowLoopThresholds{Passes: 3, For: 15 * time.Minute, Gap: 12 * time.Hour}
}

func (errorLoopHooks) requirements(t *Thresholds) []requirement {
	return []requirement{
		{"error_loop.passes", "must be at least 2", t.ErrorLoop.Passes >= 2},
		positive("error_loop.for", t.ErrorLoop.For),
		positive("error_loop.gap", t.ErrorLoop.Gap),
		{"error_loop.slow.passes", "must be at least 2", t.ErrorLoop.Slow.Passes >= 2},
		positive("error_loop.slow.for", t.ErrorLoop.Slow.For),
		positive("error_loop.slow.gap", t.ErrorLoop.Slow.Gap),
		{"error_loop.events.count", "must be at least 2", t.ErrorLoop.Events.Count >= 2},
		positive("error_loop.events.for", t.ErrorLoop.Events.For),
		{"error_loop.quiet", "must be at least error_loop.gap", t.ErrorLoop.Quiet >= t.ErrorLoop.Gap},
	}
}

func (errorLoopHooks) onFailure(c *Controller, pass *counting.Pass, line *model.Observation) {
	limits, run, loop := &c.thresholds.ErrorLoop, c.Outcomes.Run, c.object.ongoing(TypeErrorLoop)
	if c.ignored {
		return
	}
	routine := kube.IsRoutineError(c.object.identity.Type, line.Detail.Error)
	if !routine {
		c.noteError(line, pass != nil && pass.Tentative)
	}
	if loop != nil && loop.Controller != c.ID {
		return
	}
	if run != nil && routine {
		run.Restart()
		return
	}
	var looping, slow bool
	if run != nil && pass != nil {
		if loop == nil && run.Reported {
			run.Restart() // Its incident has ended.
		}
		looping, slow = limits.judge(&c.Outcomes)
	}
	panicked := line.Signature.Action == model.ActionPanic || isRecoveredPanic(line.Detail.Error)
	switch {
	case loop == nil && !looping && !panicked:
		return
	case loop == nil:
		loop = c.openAt(TypeErrorLoop, line)
		loop.ErrorLoop, loop.Count, loop.Untimed = &errorLoopState{Unproven: slow, Loose: true}, 1, line.Signature.Precision == model.PrecisionNone
		if looping {
			loop.beginWithRun(&c.Outcomes, slow)
		}
	case pass != nil && !pass.FailureReported:
		loop.Count++
	}
	if pass != nil && run != nil {
		loop.countError(c, pass, line)
	}
	state := loop.ErrorLoop
	state.Loose = state.Loose && line.Detail.Loose
	state.Unproven = state.Unproven && !panicked && (slow || !looping) && !c.Outcomes.LogsOutcomes
	switch {
	case panicked && (!state.Panic || loop.Site == ""):
		if !state.Panic {
			loop.Evidence = nil
		}
		state.Panic, state.Latest, loop.Error, loop.Site = true, "", line.Detail.Error, line.Detail.Site
	case looping && !state.Panic:
		was, streaks := loop.Error, c.Outcomes.Streaks(pass)
		if loop.chooseError(c, streaks); state.Warning == "" && (was == "" && len(loop.Evidence) == 0 || !c.object.wordedAlike(was, loop.Error)) {
			loop.quoteFirstFailure(c.object, streaks, line)
		}
	}
	if looping {
		state.Warning = "" // The log tells it from here on.
		// An edit brings on a pass early, and must not shorten the wait for the next retry.
		run.Reported, state.Retry = true, max(state.Retry, run.Gap, run.GapBefore)
	}
	loop.extend(line.Time, max(limits.Quiet, 2*state.Retry+time.Minute), model.SeverityWarning)
	// The raw lines are shown under the loop's error, so they must be of passes that had it.
	if panicked || !state.Panic && (looping && state.Latest == "" || state.Warning != "" || c.object.wordedAlike(line.Detail.Error, loop.Error)) {
		loop.addLine(line)
	}
	switch image := line.Source.Image; {
	case slices.Contains(loop.Images, image) || image == "":
	case panicked || len(loop.Images) == 0 || c.object.wordingOf(line.Detail.Error) == c.object.wordingOf(loop.Error):
		loop.addImage(image)
	case pass != nil && !pass.FailureReported:
		loop.Images = state.Suspect.blame(loop.Images, image)
	}
}

// isRecoveredPanic knows the error that controller-runtime makes of a panic.
func isRecoveredPanic(text string) bool {
	return strings.HasPrefix(text, "panic: ") && strings.HasSuffix(text, " [recovered]")
}

// beginWithRun dates a new loop back to the first of the failures that make it one.
func (c *candidate) beginWithRun(outcomes *counting.Outcomes, slow bool) {
	tally := outcomes.Run.Close
	if slow {
		tally = outcomes.Run.All
	}
	c.First, c.Count = tally.First, tally.Passes
}

func (errorLoopHooks) isUnproven(_ *Object, loop *candidate, lookup ClusterLookup) bool {
	state := loop.ErrorLoop
	return state.Unproven && !lookup.Conduct(loop.Workload).LogsOutcomes || state.Loose && !lookup.Conduct(loop.Workload).IsOperator
}

func (errorLoopHooks) onPass(c *Controller, _ *model.Observation, _ bool) { c.confirmTentative() }

func (errorLoopHooks) onSuccess(c *Controller, pass *counting.Pass) {
	c.Tentative = nil
	if loop := c.object.ongoing(TypeErrorLoop); loop != nil && loop.Controller == c.ID && !loop.failsOnlyInEvents(c, pass) {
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
	// A loop that only writes show counts those, and a failed pass may write status several times.
	const writesPerPass = 8
	if hotLoop.Guessed {
		return hotLoop.within(loop) && loop.Count*writesPerPass >= hotLoop.Count
	}
	return hotLoop.within(loop) && loop.Count*2 >= hotLoop.Count
}

func (errorLoopHooks) explain(r report) {
	loop := r.candidate
	if loop.ErrorLoop.Warning != "" && !loop.ErrorLoop.Panic {
		explainWarnings(r)
		return
	}
	r.Observe("%s failed%s, the last%s.", format.Plural(loop.Count, "pass"), r.Pace(), explain.At(loop.Last))
	r.observeDeletionUnderWay()
	if loop.ErrorLoop.Panic {
		explainPanic(r)
		return
	}
	r.groupBy(loop.Error)
	r.Summary = fmt.Sprintf("%s failed %s in a row%s%s.", r.Object, format.Plural(loop.Count, "pass"), r.shareOfError(), explain.Because(loop.Error))
	r.Quote(loop.Error)
	if latest := loop.ErrorLoop.Latest; latest != "" {
		r.Observe("Not all failed alike. The latest error was%s.", explain.Because(latest))
	}
	r.Advice = explain.StepFor(loop.Error, "Compare the error with the object's spec and events: "+r.kubectl("describe", "")+".") +
		" The controller retries by itself."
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

	// A panic that is not recovered is logged for its object, and then ends the process.
	r.finding.Provisional = true
	if crash := r.lookup.Fault(loop.Workload); crash != nil && crash.Cause == CauseCrash &&
		(crash.LastSeen.Sub(loop.Last).Abs() <= sameMoment || crash.Site != "" && crash.Site == loop.Site) {
		r.finding.WaitsOn = crash
		r.Infer("The operator has crashed with such a panic, so this object most likely brings it down.")
	}
}
