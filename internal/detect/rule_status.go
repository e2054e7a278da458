package detect

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// statusFault is the way in which status is wrong. The values are stored.
type statusFault uint8

const (
	statusSaysFailed statusFault = iota + 1
	statusSaysFine
	statusIsBehind
	statusContradicts
	statusLacksWrite
)

// specSettling is how long after a spec's change a pass is sure to have read the new one.
const specSettling = 5 * time.Second

type mismatchState struct {
	Fault statusFault `cbor:"Fault"`
	// Claim is what status says, such as "Synced=False", and Against what it disagrees
	// with where that is part of a status too.
	Claim     string           `cbor:"Claim"`
	Against   string           `cbor:"Against"`
	Condition *model.Condition `cbor:"Condition,omitempty"`
	// Since is when status became wrong, and Outcome the latest pass that it disagrees with.
	Since   model.Time `cbor:"Since"`
	Outcome model.Time `cbor:"Outcome"`
	// Lost is the rejected status write that was never retried, if there is one.
	Lost *lostWrite `cbor:"Lost,omitempty"`

	lane *lane
}

// statusSnapshot applies the status-mismatch rule to a snapshot. It returns the condition
// that the logs show to be out of date, if there is one.
func (o *object) statusSnapshot(observation *model.Observation) (outdated *model.Condition) {
	at, snapshot, e := observation.Time, observation.Detail.Snapshot, o.ongoing(model.TypeStatusMismatch)
	found := o.mismatch(snapshot, at)
	if found == nil {
		if e != nil {
			o.recover(e, at)
		}
		return nil
	}
	if o.LostWrite != nil && found.Fault != statusSaysFine {
		found.Lost = o.LostWrite
	}
	if e == nil {
		e = o.openFromCluster(model.TypeStatusMismatch, found.Since, observation)
		e.Opens = at.Add(o.rules.thresholds(e.Actor.Controller).StatusMismatch.For)
	}
	if found.lane != nil {
		e.Actor, e.Workload, e.Guessed = found.lane.Actor, found.lane.Workload, false
	}
	if !snapshot.Live {
		e.Opens = 0
	}
	if e.Mismatch == nil || e.Mismatch.Claim != found.Claim {
		e.note(observation)
	}
	e.Mismatch = found
	e.stand(at)
	if found.Fault == statusSaysFailed {
		return found.Condition
	}
	return nil
}

// statusOutcomeChanged withdraws a suspicion that the logs have caught up with.
func (o *object) statusOutcomeChanged(vindicated statusFault) {
	if e := o.ongoing(model.TypeStatusMismatch); e != nil && e.Opens != 0 && e.Mismatch.Fault == vindicated {
		o.drop(e)
	}
}

// statusWritten withdraws a suspicion about a status that has since been replaced.
func (o *object) statusWritten() {
	if e := o.ongoing(model.TypeStatusMismatch); e != nil && e.Opens != 0 {
		o.drop(e)
	}
}

func (o *object) mismatch(snapshot *model.Snapshot, at model.Time) *mismatchState {
	if snapshot.Deleting {
		return nil
	}
	if found := contradiction(snapshot); found != nil {
		return found
	}
	if found := o.staleStatus(snapshot, at); found != nil {
		return found
	}
	return o.LostWrite.missingFrom(snapshot)
}

// contradiction finds a flag that disagrees with the condition of the same name.
func contradiction(snapshot *model.Snapshot) *mismatchState {
	for _, flag := range snapshot.Flags {
		for _, c := range snapshot.Conditions {
			current := c.ObservedGeneration == 0 || c.ObservedGeneration >= snapshot.Generation
			// A flag that latches stays true while its condition waits for something.
			opposed := c.Status == "True" && !flag.Value || c.Status == "False" && flag.Value && !says(c, waitingWords)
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

// staleStatus holds status against the last outcomes. With several controllers, any may
// be the one that status speaks for: so all must have succeeded, or the main one be failing.
func (o *object) staleStatus(snapshot *model.Snapshot, at model.Time) *mismatchState {
	var stale *mismatchState
	for _, l := range o.Lanes {
		r := l.latestRecord(at)
		if r.Failed != 0 && r.Clean == 0 {
			if l != o.owner() {
				return nil
			}
			return o.falselyFine(l, snapshot, at)
		}
		if stale == nil && r.Clean.Dated() && !l.ignored {
			if stale = r.falselyFailed(snapshot); stale != nil {
				stale.lane = l
			}
		}
	}
	return stale
}

func (r *record) falselyFailed(snapshot *model.Snapshot) *mismatchState {
	for _, c := range snapshot.Conditions {
		if !saysNotFine(c) || c.Changed > r.Clean {
			continue
		}
		// A pass may end in success as it reports a stall, or a wait, in status.
		failure := !isTerminal(c) && !says(c, waitingWords) && (r.Failed != 0 || c.Status == "True" || says(c, failureWords))
		// A controller that logged a success as it set the condition logs one whatever happens.
		predates := r.Failed != 0 && c.Changed <= r.Failed.Add(time.Second) || c.Changed.Add(time.Second) < r.ClaimedSince
		if quotes(c, r.Errors) || failure && r.Claimed != 0 && predates {
			return &mismatchState{Fault: statusSaysFailed, Claim: c.String(), Condition: &c, Since: max(r.CleanSince, c.Changed), Outcome: r.Clean}
		}
	}
	// Without a status subresource, each write of status raises the generation.
	edited := lastWritten(snapshot, false)
	if isBehind(snapshot) && edited != 0 && lastWritten(snapshot, true) != 0 && r.Claimed.Sub(edited) > specSettling {
		return &mismatchState{
			Fault: statusIsBehind, Claim: fmt.Sprintf("observedGeneration: %d", observedGeneration(snapshot)),
			Against: fmt.Sprintf("generation %d", snapshot.Generation), Since: edited, Outcome: r.Clean,
		}
	}
	return nil
}

// falselyFine finds a status that says all is well while the controller keeps failing or has given up.
func (o *object) falselyFine(l *lane, snapshot *model.Snapshot, at model.Time) *mismatchState {
	r, limits := &l.Record, &l.thresholds.ErrorLoop
	since := model.Time(0)
	if e := o.ongoing(model.TypeStalled); e != nil && e.Opens == 0 && e.Stalled.GaveUp != 0 {
		since = e.First
	} else if run := r.Streak; run != nil && run.Passes >= limits.Passes && run.Last.Sub(run.First) >= limits.For &&
		(r.LogsClean || at.Sub(run.Last) <= limits.Gap) { // Else it may have succeeded without a word.
		since = run.First
	}
	index := slices.IndexFunc(snapshot.Conditions, func(c model.Condition) bool { return saysFine(c) && !hasType(c, []string{"created", "provisioned"}) })
	if !since.Dated() || l.ignored || index < 0 || isBehind(snapshot) || recoveredAfter(snapshot, r.Failed) || slices.ContainsFunc(snapshot.Conditions, hedges) {
		return nil
	}
	c := snapshot.Conditions[index]
	return &mismatchState{Fault: statusSaysFine, Claim: c.String(), Condition: &c, Since: since, Outcome: r.Failed, lane: l}
}
