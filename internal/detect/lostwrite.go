package detect

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// lostWrite is a rejected write to status, until status is written again.
type lostWrite struct {
	Time   model.Time `cbor:"Time"`
	Writer string     `cbor:"Writer"`
	// Wanted is the status that it carried, where the audit event had a body.
	Wanted *model.Snapshot `cbor:"Wanted,omitempty"`
}

// setLostWrite also tells a mismatch that an earlier snapshot showed.
func (o *object) setLostWrite(lost *lostWrite) {
	o.LostWrite = lost
	if e := o.ongoing(model.TypeStatusMismatch); e != nil && (e.Mismatch.Fault == statusContradicts || e.Mismatch.Fault == statusSaysFailed) {
		e.Mismatch.Lost = lost
	}
}

// missingFrom finds good news that the write carried and a later snapshot lacks. A
// rejected write more often carries old news, which is well lost.
func (w *lostWrite) missingFrom(snapshot *model.Snapshot) *mismatchState {
	if w == nil || w.Wanted == nil || w.Wanted.Generation < snapshot.Generation {
		return nil
	}
	for _, wanted := range w.Wanted.Conditions {
		if !saysFine(wanted) {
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
		if wanted.Value && slices.Contains(outcomeTypes, strings.ToLower(wanted.Name)) && slices.Contains(snapshot.Flags, model.Flag{Name: wanted.Name}) {
			return &mismatchState{
				Fault: statusLacksWrite, Claim: fmt.Sprintf("status.%s: false", wanted.Name),
				Against: fmt.Sprintf("status.%s: true", wanted.Name), Since: w.Time,
			}
		}
	}
	return nil
}

// loggedRejection takes a log line about a rejected write to the object being reconciled.
// Only its wording tells that the write was to status.
func (o *object) loggedRejection(l *lane, observation *model.Observation) {
	if o.Audit == nil && o.is(*observation.Detail.Rejected) && mentions(observation.Detail.Error, "status") {
		o.LostWrite = &lostWrite{Time: observation.Time, Writer: l.Actor.name()}
	}
}

// retried forgets a lost write that only a log told of, since a new pass writes status anew.
func (o *object) retried() {
	if o.Audit == nil {
		o.LostWrite = nil
	}
}

// overwritten forgets a lost write where a snapshot shows a later one that the audit log missed.
func (o *object) overwritten(snapshot *model.Snapshot) {
	if o.LostWrite != nil && lastWritten(snapshot, true) > o.LostWrite.Time.Add(time.Second) {
		o.LostWrite = nil
	}
}
