package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/counting"
	"github.com/loopwatch/loopwatch/internal/kube/condition"
	"github.com/loopwatch/loopwatch/internal/model"
)

// specReadWithin is how long after a spec's change a pass is sure to have read the new one.
const specReadWithin = 5 * time.Second

// checkStatus returns what is wrong with the latest snapshot's status, or nil.
func (o *Object) checkStatus(at model.Time) *mismatchState {
	if o.Snapshot.Deleting || o.Snapshot.Paused {
		return nil
	}
	if found := contradiction(o.Snapshot); found != nil {
		return found
	}
	if found := o.disagreesWithLog(at); found != nil {
		return found
	}
	if found := o.disagreesWithEvents(); found != nil {
		return found
	}
	return o.LostWrite.missingFrom(o.Snapshot)
}

// contradiction finds a boolean field that disagrees with the condition of the same name.
func contradiction(snapshot *model.Snapshot) *mismatchState {
	for _, flag := range snapshot.Flags {
		for _, c := range snapshot.Conditions {
			current := c.ObservedGeneration == 0 || c.ObservedGeneration >= snapshot.Generation
			// Some fields stay true once set, even while their condition waits for something.
			opposed := c.Status == "True" && !flag.Value || c.Status == "False" && flag.Value && !condition.MentionsWaiting(c)
			if current && opposed && strings.EqualFold(flag.Name, c.Type) {
				return &mismatchState{
					Fault: statusContradicts, Claim: fmt.Sprintf("status.%s: %t", flag.Name, flag.Value),
					Against: c.String(), Condition: &c, Since: c.Changed,
				}
			}
		}
	}
	return nil
}

// disagreesWithLog compares status with the latest passes. Status may speak for any of
// several controllers. So it is wrong to tell of failure only if all have succeeded, and
// wrong to tell of success only if the main one is failing.
func (o *Object) disagreesWithLog(at model.Time) *mismatchState {
	var stale *mismatchState
	for _, c := range o.Controllers {
		outcomes := c.OutcomesAt(at)
		if outcomes.LastFailure != 0 && outcomes.LastClean == 0 {
			if c != o.mainController() {
				return nil
			}
			return o.hidesFailure(c, at)
		}
		if stale == nil && outcomes.LastClean.Dated() && !c.ignored {
			if stale = hidesSuccess(o.Snapshot, &outcomes); stale != nil {
				stale.controller = c
			}
		}
	}
	return stale
}

// hidesSuccess finds a status that tells of a failure, or of an old spec, after a pass has succeeded.
func hidesSuccess(snapshot *model.Snapshot, log *counting.Outcomes) *mismatchState {
	for _, c := range snapshot.Conditions {
		if !condition.SaysFailed(c) || c.Changed > log.LastClean {
			continue
		}
		// A pass may log a success while it rightly reports a stall, or a wait, in status.
		failure := !condition.IsTerminal(c) && !condition.MentionsWaiting(c) &&
			(log.LastFailure != 0 || c.Status == "True" || condition.MentionsFailure(c))
		// A controller that logged a success as it set the condition logs one whatever happens.
		predates := log.LastFailure != 0 && c.Changed <= log.LastFailure.Add(time.Second) || c.Changed.Add(time.Second) < log.SuccessSince
		if condition.Quotes(c, log.Errors) || failure && log.LastSuccess != 0 && predates {
			return &mismatchState{Fault: statusSaysFailed, Claim: c.String(), Condition: &c, Since: max(log.FirstClean, c.Changed), LastPass: log.LastClean}
		}
	}
	// The object must have a status subresource. Without one, each write of status raises the generation.
	edited := snapshot.LastSpecWrite()
	if snapshot.StatusIsBehind() && edited != 0 && snapshot.LastStatusWrite() != 0 && log.LastSuccess.Sub(edited) > specReadWithin {
		return &mismatchState{
			Fault: statusIsBehind, Claim: fmt.Sprintf("observedGeneration: %d", snapshot.StatusGeneration()),
			Against: fmt.Sprintf("generation %d", snapshot.Generation), Since: edited, LastPass: log.LastClean,
		}
	}
	return nil
}

// hidesFailure finds a status that says all is well while the controller keeps failing or has given up.
func (o *Object) hidesFailure(c *Controller, at model.Time) *mismatchState {
	snapshot, since := o.Snapshot, c.failingSince(at)
	index := slices.IndexFunc(snapshot.Conditions, func(c model.Condition) bool { return condition.SaysSucceeded(c) && !condition.IsMilestone(c) })
	if !since.Dated() || c.ignored || index < 0 || snapshot.StatusIsBehind() ||
		condition.RecoveredAfter(snapshot, c.Outcomes.LastFailure) || slices.ContainsFunc(snapshot.Conditions, condition.AdmitsTrouble) {
		return nil
	}
	fine := snapshot.Conditions[index]
	return &mismatchState{Fault: statusSaysFine, Claim: fine.String(), Condition: &fine, Since: since, LastPass: c.Outcomes.LastFailure, controller: c}
}

// failingSince returns the start of a stall or an error loop that surely still goes on, or zero.
func (c *Controller) failingSince(now model.Time) model.Time {
	if stall := c.object.ongoing(TypeStalled); stall != nil && !stall.pending() && stall.Stalled.GaveUp != 0 {
		return stall.First
	}
	// An operator that logs no clean passes may have succeeded since its last error.
	limits, streak := &c.thresholds.ErrorLoop, c.Outcomes.Streak
	if limits.metBy(streak) && (c.Outcomes.LogsCleanPasses || now.Sub(streak.Last) <= limits.Gap) {
		return streak.First
	}
	return 0
}

// missingFrom finds a success that the write carried and a later snapshot lacks. Other
// differences do not count: a rejected write more often carries an outdated status.
func (w *lostWrite) missingFrom(snapshot *model.Snapshot) *mismatchState {
	if w == nil || w.Wanted == nil || w.Wanted.Generation < snapshot.Generation {
		return nil
	}
	for _, wanted := range w.Wanted.Conditions {
		if !condition.SaysSucceeded(wanted) {
			continue
		}
		claim := "no " + wanted.Type + " condition"
		if at := slices.IndexFunc(snapshot.Conditions, func(c model.Condition) bool { return c.Type == wanted.Type }); at >= 0 {
			is := snapshot.Conditions[at]
			if is.Status == "True" || is.Changed > wanted.Changed {
				continue
			}
			claim = is.String()
		}
		return &mismatchState{Fault: statusLacksWrite, Claim: claim, Against: wanted.String(), Since: w.Time}
	}
	for _, wanted := range w.Wanted.Flags {
		if wanted.Value && condition.IsOutcomeName(wanted.Name) && slices.Contains(snapshot.Flags, model.Flag{Name: wanted.Name}) {
			return &mismatchState{
				Fault: statusLacksWrite, Claim: fmt.Sprintf("status.%s: false", wanted.Name),
				Against: fmt.Sprintf("status.%s: true", wanted.Name), Since: w.Time,
			}
		}
	}
	return nil
}

// disagreesWithEvents compares status with the last outcome in Events. A Normal Event may be about
// one step, so it speaks only against a status that quotes a Warning that has since stopped.
func (o *Object) disagreesWithEvents() *mismatchState {
	s, history := o.Snapshot, o.Events
	if history == nil || len(history.Warnings) == 0 || o.lastFailure() > history.Succeeded {
		return nil
	}
	if loop := o.ongoing(TypeErrorLoop); loop != nil && loop.ErrorLoop.Warning != "" {
		// A status that is rewritten while the Warnings come is the controller's view of them.
		index := slices.IndexFunc(s.Conditions, func(c model.Condition) bool { return condition.SaysSucceeded(c) && !condition.IsMilestone(c) })
		if index < 0 || !condition.AllIsWell(s) || o.lastStatusWrite() > loop.First {
			return nil
		}
		fine := s.Conditions[index]
		return &mismatchState{Fault: statusSaysFine, Claim: fine.String(), Condition: &fine, Since: loop.First, LastPass: loop.Last, ByEvents: true}
	}
	if history.Succeeded.Sub(history.Warnings[0].Latest.Last) < time.Minute {
		return nil
	}
	var said []string
	for _, w := range history.Warnings {
		said = append(said, w.Latest.Message)
	}
	for _, c := range s.Conditions {
		if condition.SaysFailed(c) && c.Changed < history.Succeeded && condition.Quotes(c, said) {
			return &mismatchState{Fault: statusSaysFailed, Claim: c.String(), Condition: &c, Since: history.Succeeded, LastPass: history.Succeeded, ByEvents: true}
		}
	}
	return nil
}
