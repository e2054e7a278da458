package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/detect/explain"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/kube/condition"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// A stall also shows as an outcome condition that stays false, though nobody says that they gave up.

// lastingFalseOutcome returns the condition that makes or keeps such a stall, or nil.
func (o *Object) lastingFalseOutcome(stall *candidate, at model.Time) *model.Condition {
	s := o.Snapshot
	if _, builtin := kube.BuiltinOf(o.Type); builtin || s.Deleting || stall != nil && !stall.Stalled.hasFalseOutcome() {
		return nil
	}
	if stall == nil && slices.ContainsFunc(o.Candidates, o.tellsOfTrouble) {
		return nil
	}
	var found *model.Condition
	for _, c := range s.Conditions {
		unready := condition.SaysUnready(c)
		if !unready && (c.Status != "Unknown" || !condition.IsMainOutcome(c)) || o.isAtRest(c) || o.isOutdated(c) {
			continue
		}
		since := s.HeldSince(c)
		lasted := unready && since.Dated() && at.Sub(since) >= o.mainThresholds().Stalled.FalseFor
		// Each retry may take the condition through Unknown, which is no recovery.
		if stall != nil && stall.Stalled.Condition.Type == c.Type {
			if !unready {
				return stall.Stalled.Condition
			}
			lasted = true
		}
		if lasted && (found == nil || !condition.MentionsFailure(*found) && condition.MentionsFailure(c)) {
			found = &c
		}
	}
	return found
}

// isAtRest reports whether a condition is as it is on purpose, by its own reason or by the rest of the object.
func (o *Object) isAtRest(c model.Condition) bool {
	return condition.IsAtRest(c) || o.Snapshot.Asleep && !condition.TellsOfFailure(c)
}

// noteReadiness keeps when the object turned ready, by which its failed attempts are known to be past.
func (o *Object) noteReadiness() {
	for _, c := range o.Snapshot.Conditions {
		if c.Status == "True" && condition.IsMainOutcome(c) && condition.AllIsWell(o.Snapshot) {
			o.Facts.TurnedReady = max(o.Facts.TurnedReady, c.Transition())
		}
	}
}

// isSuperseded reports whether the object is one attempt, whose owner has turned ready since it failed.
func (o *Object) isSuperseded(failed model.Time, lookup ClusterLookup) bool {
	if o.Snapshot == nil || o.Snapshot.RequestedBy == nil || failed == 0 {
		return false
	}
	by := o.Snapshot.RequestedBy
	return slices.ContainsFunc(lookup.Named(model.Key{Namespace: o.identity.Namespace, Name: by.Name}), func(owner model.ObjectSummary) bool {
		return owner.ClusterFacts != nil && owner.ClusterFacts.TurnedReady > failed && kube.SameType(owner.Type, by.Type)
	})
}

// isUnproven drops the stall of a failed attempt that a later one has replaced, and that of another program.
func (stalledHooks) isUnproven(o *Object, stall *candidate, lookup ClusterLookup) bool {
	if stall.Stalled.Loose && stall.Stalled.Condition == nil {
		return !lookup.Conduct(stall.Workload).IsOperator
	}
	return !stall.Ended && stall.Stalled.isByOutcome() && o.isSuperseded(stall.First, lookup)
}

// tellsOfTrouble reports whether a candidate is an open warning.
func (o *Object) tellsOfTrouble(c *candidate) bool {
	_, current := o.severities(c)
	return !c.Ended && current >= model.SeverityWarning && (c.ErrorLoop == nil || !c.ErrorLoop.Unproven)
}

// isByOutcome reports whether only a false outcome condition shows the stall.
func (s *stalledState) isByOutcome() bool { return s.GaveUp == 0 && s.hasFalseOutcome() }

func (s *stalledState) hasFalseOutcome() bool {
	return s.Condition != nil && condition.SaysUnready(*s.Condition)
}

func explainFalseOutcome(r report) {
	stall, state := r.candidate, r.candidate.Stalled
	c, lasted := state.Condition, format.Duration(stall.Last.Sub(stall.First))
	r.groupBy(cmp.Or(c.Message, c.String()+" "+c.Reason))
	change := "a change"
	if c.Transition() == 0 {
		change = "a write"
	}
	// Its owner may yet turn out to be ready.
	r.finding.Provisional = r.object.Snapshot != nil && r.object.Snapshot.RequestedBy != nil
	r.Observe("Status has said %s since %s%s%s.", c, change, explain.At(stall.First), explain.Because(strings.Trim(c.Reason+": "+c.Message, ": ")))
	r.Infer("The controller may still be retrying or waiting, but it makes no progress that status shows.")
	r.Summary = fmt.Sprintf("%s has been %s for %s%s.", r.Object, c, lasted, explain.Because(cmp.Or(c.Message, c.Reason)))
	r.Advice = "See what it waits for, in its conditions and Events: " + r.kubectl("describe", "") + "."
	r.Fix = "Name the object or the field that is waited for in the condition's message, and watch it."
	if missing := r.explainDependency(c.Message, stall.First, state.SecretRefs); missing != nil && missing.facts == nil {
		r.Advice = fmt.Sprintf("Create %s, or correct the reference to it: %s.", missing.label(), r.kubectl("edit", ""))
	}
}
