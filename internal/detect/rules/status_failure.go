package rules

import (
	"cmp"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/kube/condition"
	"github.com/loopwatch/loopwatch/internal/model"
)

// undecidedFor is how long a main outcome may be Unknown and still pass for work under way.
const undecidedFor = time.Hour

// Doubt returns the failure that the verdict must tell of unless an incident does, or nil.
// Of several, it is the one that stands longest. Call it before [Object.Conclude].
func (o *Object) Doubt(lookup ClusterLookup) *model.LastFailure {
	logged, stated := o.loggedFailure(lookup), cmp.Or(o.statusFailure(lookup), o.uncountedWarning())
	if stated == nil || logged != nil && logged.Until >= stated.Until || o.isIgnored(stated) {
		return logged
	}
	return stated
}

func (o *Object) isIgnored(failure *model.LastFailure) bool {
	var by identity.ControllerID
	if main := o.mainController(); main != nil {
		by = main.ID
	}
	return o.config.ignores(o.identity, by) || o.ignoresFailure(by, failure.Error)
}

// statusFailure returns the failure that a custom resource's latest status tells of, or nil.
func (o *Object) statusFailure(lookup ClusterLookup) *model.LastFailure {
	s := o.Snapshot
	if s == nil || s.Paused || s.Asleep || o.Facts == nil || o.Facts.Exists == 0 {
		return nil
	}
	if _, builtin := kube.BuiltinOf(o.Type); builtin {
		return nil
	}
	for _, c := range s.Conditions {
		since := s.HeldSince(c)
		lasted := func(limit time.Duration) bool { return since.Dated() && o.SnapshotAt.Sub(since) >= limit }
		undecided := c.Status == "Unknown" && condition.IsMainOutcome(c) && !condition.IsAtRest(c) && lasted(undecidedFor)
		if !undecided && !condition.TellsOfFailure(c) || condition.EndsARun(c) && lasted(failureStands) || o.isSuperseded(since, lookup) {
			continue
		}
		return &model.LastFailure{At: o.SnapshotAt, Until: o.SnapshotAt.Add(failureStands), Condition: c.String(), Error: cmp.Or(c.Message, c.Reason)}
	}
	return nil
}
