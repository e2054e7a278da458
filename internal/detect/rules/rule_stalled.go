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

// TypeStalled is an object that its controller has given up on, by its log or by its status.
const TypeStalled model.IncidentType = "stalled"

var stalledRule = Rule{
	Type: TypeStalled, Noun: "stall", IsState: true,
	Causes:       []model.Cause{CauseMissingDependency},
	endsOnDelete: true, endsOnSuccess: true, endsOnRestart: true,
	suppresses: []model.IncidentType{TypeErrorLoop},
	hooks:      stalledHooks{},
}

// StalledThresholds tell a stall from an error that is retried after all.
type StalledThresholds struct {
	// For is how long no pass must follow a terminal error.
	For time.Duration `yaml:"for"`
	// FalseFor is how long an outcome condition, such as Ready, must be false.
	FalseFor time.Duration `yaml:"false_for"`
}

type stalledState struct {
	// GaveUp is the time of the latest terminal error in the log, or zero. Retried tells of a pass after it.
	GaveUp  model.Time `cbor:"GaveUp"`
	Retried bool       `cbor:"Retried"`
	// Condition is the terminal condition, or the false outcome, as it was last seen, at ConditionSeen.
	Condition     *model.Condition  `cbor:"Condition,omitempty"`
	ConditionSeen model.Time        `cbor:"Seen,omitempty"`
	SecretRefs    []model.SecretRef `cbor:"SecretRefs,omitempty"`
	// Loose marks a stall whose lines any program could have logged.
	Loose bool `cbor:"Loose,omitempty"`
}

type stalledHooks struct{ noHooks }

func (stalledHooks) setDefaults(t *Thresholds) {
	t.Stalled = StalledThresholds{For: time.Minute, FalseFor: 15 * time.Minute}
}

func (stalledHooks) requirements(t *Thresholds) []requirement {
	return []requirement{positive("stalled.for", t.Stalled.For), positive("stalled.false_for", t.Stalled.FalseFor)}
}

func (stalledHooks) onFailure(c *Controller, pass *counting.Pass, line *model.Observation) {
	if c.ignored {
		return
	}
	at, stall := line.Time, c.object.ongoing(TypeStalled)
	if stall != nil && stall.Controller == c.ID && pass != nil && !pass.FailureReported {
		stall.Count++
	}
	if line.Signature.Action != model.ActionTerminal || line.Signature.Precision == model.PrecisionNone {
		return
	}
	if c.object.isOwnDeletion(line.Detail.Error) {
		c.object.deleted(at)
		return
	}
	if stall == nil {
		stall = c.openAt(TypeStalled, line)
		stall.Stalled, stall.Count, stall.PendingUntil = &stalledState{Loose: true}, 1, at.Add(c.thresholds.Stalled.For)
		// The failures that led up to giving up belong to the stall.
		if streak := c.Outcomes.Streak; streak != nil && pass != nil && pass.InStreak {
			stall.First, stall.Count, stall.Site, stall.Evidence = streak.First, streak.Passes, streak.Site, slices.Clone(streak.Evidence)
		} else if pass != nil && pass.NewStreak != nil {
			stall.Site = pass.NewStreak.Site
		}
	}
	stall.confirmController(c.ID, line.Source)
	stall.Stalled.GaveUp, stall.Stalled.Retried = at, false
	c.object.replaceError(stall, line.Detail.Error)
	stall.Stalled.Loose = stall.Stalled.Loose && line.Detail.Loose
	if stall.Site == "" {
		stall.Site = line.Detail.Site
	}
	stall.extend(at, stateLasts, model.SeverityWarning)
	stall.addEvidence(line)
}

// onPass drops a pending stall, since the controller did try again. A stall that is
// already an incident stays one until a pass succeeds.
func (stalledHooks) onPass(c *Controller, _ *model.Observation, _ bool) {
	stall := c.object.ongoing(TypeStalled)
	if c.ignored || stall == nil || stall.Controller != c.ID {
		return
	}
	if stall.Stalled.Retried = true; stall.pending() {
		c.object.drop(stall)
	}
}

func (stalledHooks) onSuccess(c *Controller, pass *counting.Pass) {
	stall := c.object.ongoing(TypeStalled)
	if stall == nil || stall.Stalled.isByOutcome() {
		return
	}
	over := stall.Controller == c.ID
	if stall.Stalled.GaveUp == 0 {
		// This operator tells of a stall only in status, so a pass with no error in the log proves nothing.
		over = pass.Succeeded && pass.Began > stall.Stalled.ConditionSeen
	}
	if over {
		c.object.recover(stall, pass.Last)
	}
}

// stallingCondition returns a terminal condition, unless the status rule has found it to be out
// of date, or else a false outcome that has lasted.
func (o *Object) stallingCondition(stall *candidate, at model.Time) *model.Condition {
	if o.Snapshot.Paused {
		return nil
	}
	if index := slices.IndexFunc(o.Snapshot.Conditions, condition.IsTerminal); index >= 0 && !o.isOutdated(o.Snapshot.Conditions[index]) {
		return &o.Snapshot.Conditions[index]
	}
	return o.lastingFalseOutcome(stall, at)
}

func (stalledHooks) afterSnapshot(o *Object, snapshot *model.Observation) {
	o.noteReadiness()
	at, stall := snapshot.Time, o.ongoing(TypeStalled)
	found := o.stallingCondition(stall, at)
	if found == nil {
		if stall != nil && (stall.Stalled.Condition != nil || condition.RecoveredAfter(o.Snapshot, stall.Last)) {
			o.recover(stall, at)
		}
		return
	}
	terminal := *found
	if stall == nil {
		stall = o.openFromSnapshot(TypeStalled, o.Snapshot.HeldSince(terminal), snapshot)
		stall.Stalled = &stalledState{}
	}
	state := stall.Stalled
	if state.GaveUp == 0 || terminal.Message != "" && condition.PointsAtTerminal(stall.Error) {
		stall.Error = terminal.Message
	}
	if state.Condition == nil || *state.Condition != terminal {
		stall.addEvidence(snapshot)
	}
	state.Condition, state.ConditionSeen, state.SecretRefs = &terminal, at, o.Snapshot.SecretRefs
	stall.PendingUntil = 0
	stall.extend(at, stateLasts, model.SeverityWarning)
}

// accountsFor takes the failures that led up to a stall, or go on during it. A panic is a fault of its own.
func (stalledHooks) accountsFor(_ *Object, stall, errorLoop *candidate) bool {
	return errorLoop.overlaps(stall) && !errorLoop.ErrorLoop.Panic && (!stall.Ended || errorLoop.Ended)
}

func (stalledHooks) explain(r report) {
	stall, state := r.candidate, r.candidate.Stalled
	r.observeDeletionUnderWay()
	if state.isByOutcome() {
		explainFalseOutcome(r)
		return
	}
	r.groupBy(stall.Error)
	if state.GaveUp != 0 {
		r.Observe("The controller last gave up%s, and %s failed in all.", explain.At(state.GaveUp), format.Plural(stall.Count, "pass"))
		if !state.Retried {
			r.Observe("No pass has been logged since.")
		}
	}
	said := stall.Error
	if state.Condition != nil {
		said += "; " + state.Condition.Message + "; " + state.Condition.Reason
		r.Observe("Status says %s%s.", state.Condition, explain.Because(state.Condition.Message))
	} else if r.object.Snapshot == nil {
		r.Need("A snapshot (kubectl get -o yaml, or a watch) would show what status says, and whether the object still exists.")
	}
	r.Infer("Nothing will retry it until the object changes, the cache resyncs or the operator restarts.")

	r.Summary = fmt.Sprintf("The controller gave up on %s%s.", r.Object, explain.Because(stall.Error))
	r.Advice = "Correct what the error names in its spec, which also makes the controller try again: " + r.kubectl("edit", "") +
		". If the cause lies elsewhere, mend it there and restart the operator."
	r.Fix = "Give up only on what an edit of the spec must mend. Requeue with a delay on anything that can change outside the object."
	missing := r.explainDependency(said, max(stall.First, state.GaveUp), state.SecretRefs)
	if missing == nil {
		return
	}
	r.Advice = fmt.Sprintf("Make sure that %s exists, then edit the object's spec or restart the operator to make it try again.", missing.label())
	r.Fix = "Do not treat a missing dependency as terminal: watch it, or requeue with a delay."
	if missing.facts != nil {
		r.Summary = fmt.Sprintf("%s stalled on the missing %s, which exists by now, and was never retried.", r.Object, missing.label())
		r.Advice = "Edit the object's spec or restart the operator to make it try again."
	}
}
