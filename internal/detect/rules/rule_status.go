package rules

import (
	"fmt"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/counting"
	"github.com/loopwatch/loopwatch/internal/detect/explain"
	"github.com/loopwatch/loopwatch/internal/model"
)

// A status mismatch is a status that disagrees with the controller's log, or with itself.
const (
	TypeStatusMismatch model.IncidentType = "status-mismatch"

	CauseStale         model.Cause = "stale"
	CauseContradictory model.Cause = "contradictory"
	CauseLostWrite     model.Cause = "lost-write"
)

var statusRule = Rule{
	Type: TypeStatusMismatch, Noun: "status mismatch", IsState: true,
	Causes:       []model.Cause{CauseStale, CauseContradictory, CauseLostWrite},
	endsOnDelete: true,
	hooks:        statusHooks{},
}

// StatusThresholds tell a wrong status from one that a pass is about to write.
type StatusThresholds struct {
	// For is how long a status from a watch or an audit event must stay wrong.
	For time.Duration `yaml:"for"`
}

// statusFault is the way in which status is wrong. The values are stored.
type statusFault uint8

const (
	statusSaysFailed statusFault = iota + 1
	statusSaysFine
	statusIsBehind
	statusContradicts
	statusLacksWrite
)

type mismatchState struct {
	Fault statusFault `cbor:"Fault"`
	// Claim is what status says, such as "Synced=False". It is part of the problem's id.
	Claim string `cbor:"Claim"`
	// Against is the other part of the object, or of a rejected write, that Claim disagrees with.
	Against   string           `cbor:"Against"`
	Condition *model.Condition `cbor:"Condition,omitempty"`
	// Since is when status became wrong, and LastPass the latest pass that it disagrees with.
	Since    model.Time `cbor:"Since"`
	LastPass model.Time `cbor:"Outcome"`
	// ByEvents tells that Events, and not the log, show that pass.
	ByEvents bool `cbor:"ByEvents,omitempty"`
	// Lost is the rejected status write that was never retried, if there is one.
	Lost *lostWrite `cbor:"Lost,omitempty"`

	// controller is the one whose log status disagrees with, or nil.
	controller *Controller `cbor:"-"`
}

// lostWrite is a rejected write to status. It is kept until status is written again.
type lostWrite struct {
	Time   model.Time `cbor:"Time"`
	Writer string     `cbor:"Writer"`
	// Wanted is the status that it carried, where the audit event had a body.
	Wanted *model.Snapshot `cbor:"Wanted,omitempty"`
}

type statusHooks struct{ noHooks }

func (statusHooks) setDefaults(t *Thresholds) {
	t.StatusMismatch = StatusThresholds{For: 30 * time.Second}
}

func (statusHooks) requirements(t *Thresholds) []requirement {
	return []requirement{positive("status_mismatch.for", t.StatusMismatch.For)}
}

func (statusHooks) onSnapshot(o *Object, snapshot *model.Observation) {
	// managedFields may show a later write to status that the audit log missed.
	if o.LostWrite != nil && o.Snapshot.LastStatusWrite() > o.LostWrite.Time.Add(time.Second) {
		o.LostWrite = nil
	}
	at, mismatch := snapshot.Time, o.ongoing(TypeStatusMismatch)
	found := o.checkStatus(at)
	if found == nil {
		if mismatch != nil {
			o.recover(mismatch, at)
		}
		return
	}
	if o.LostWrite != nil && found.Fault != statusSaysFine {
		found.Lost = o.LostWrite
	}
	if mismatch == nil {
		mismatch = o.openFromSnapshot(TypeStatusMismatch, found.Since, snapshot)
		mismatch.PendingUntil = at.Add(o.config.thresholdsFor(mismatch.Controller.Controller).StatusMismatch.For)
	}
	if c := found.controller; c != nil {
		mismatch.Controller, mismatch.Workload, mismatch.Guessed = c.ID, c.Workload, false
	}
	if !o.Snapshot.Live {
		mismatch.PendingUntil = 0
	}
	if mismatch.Mismatch == nil || mismatch.Mismatch.Claim != found.Claim {
		mismatch.addEvidence(snapshot)
	}
	mismatch.Mismatch = found
	mismatch.extend(at, stateLasts, model.SeverityWarning)
}

// isOutdated reports whether the log shows a condition's failure to be over.
func (o *Object) isOutdated(c model.Condition) bool {
	mismatch := o.ongoing(TypeStatusMismatch)
	return mismatch != nil && mismatch.Mismatch.Fault == statusSaysFailed && mismatch.Mismatch.Condition.Type == c.Type
}

func (statusHooks) onFailure(c *Controller, _ *counting.Pass, _ *model.Observation) {
	c.object.dropPendingMismatch(statusSaysFailed)
}

func (statusHooks) onSuccess(c *Controller, _ *counting.Pass) {
	c.object.dropPendingMismatch(statusSaysFine)
}

// dropPendingMismatch is for a status that was only ahead of the log.
func (o *Object) dropPendingMismatch(fault statusFault) {
	if mismatch := o.ongoing(TypeStatusMismatch); mismatch != nil && mismatch.pending() && mismatch.Mismatch.Fault == fault {
		o.drop(mismatch)
	}
}

// onWrite forgets what was suspected of a status that has since been replaced.
func (statusHooks) onWrite(o *Object, write *model.Observation) {
	if !write.Detail.Write.Status {
		return
	}
	o.setLostWrite(nil)
	if mismatch := o.ongoing(TypeStatusMismatch); mismatch != nil && mismatch.pending() {
		o.drop(mismatch)
	}
}

func (statusHooks) onRejection(c *Controller, write *model.Observation, _ bool) {
	if rejected := write.Detail.Write; rejected.Status {
		c.object.setLostWrite(&lostWrite{Time: write.Time, Writer: rejected.User, Wanted: write.Detail.Snapshot})
	}
}

// setLostWrite also updates a mismatch that an earlier snapshot showed, if a lost write could be its cause.
func (o *Object) setLostWrite(lost *lostWrite) {
	o.LostWrite = lost
	if c := o.ongoing(TypeStatusMismatch); c != nil && (c.Mismatch.Fault == statusContradicts || c.Mismatch.Fault == statusSaysFailed) {
		c.Mismatch.Lost = lost
	}
}

// onRejectedPass is for an object with no audit log. There, only the error's wording tells
// that the rejected write was to status.
func (statusHooks) onRejectedPass(c *Controller, line *model.Observation) {
	if o := c.object; o.Audit == nil && o.is(*line.Detail.Rejected) && strings.Contains(strings.ToLower(line.Detail.Error), "status") {
		o.LostWrite = &lostWrite{Time: line.Time, Writer: c.ID.Name()}
	}
}

// onPass assumes, with no audit log, that a new pass writes status again.
func (statusHooks) onPass(c *Controller, _ *model.Observation, _ bool) {
	if c.object.Audit == nil {
		c.object.LostWrite = nil
	}
}

func (statusHooks) onDelete(o *Object) { o.LostWrite = nil }

func (statusHooks) explain(r report) {
	m := r.candidate.Mismatch
	r.groupBy(m.Claim)
	r.Cause = CauseStale
	r.Advice = "Do not trust this status. Edit the object's spec to have it written again."
	r.Fix = "Write status at the end of every pass, whatever its outcome, and not only when the generation changes."
	if m.Condition != nil && m.Fault != statusContradicts {
		r.Observe("Status says %s%s.", m.Claim, explain.Because(m.Condition.Message))
	}
	if m.ByEvents {
		r.Infer("How the passes went is taken from the object's Events.")
	}
	switch m.Fault {
	case statusSaysFailed:
		r.Observe("A pass succeeded%s, and none has failed since.", explain.At(m.LastPass))
		r.Summary = fmt.Sprintf("%s has succeeded, but its status still says %s%s.", r.Object, m.Claim, explain.Because(m.Condition.Message))
		r.Advice = "The object works. Edit its spec to have its status written again, if anything waits on it."
	case statusSaysFine:
		r.Observe("Every pass failed, from the one%s to the last%s.", explain.At(m.Since), explain.At(m.LastPass))
		r.Summary = fmt.Sprintf("%s keeps failing, but its status still says %s.", r.Object, m.Claim)
		r.Advice = "Treat the object as broken, whatever its status says. Its other incident has the error, and its Events may too: " + r.kubectl("describe", "") + "."
	case statusIsBehind:
		r.Observe("Status says %s, the object is at %s, and a pass succeeded%s.", m.Claim, m.Against, explain.At(m.LastPass))
		r.Summary = fmt.Sprintf("%s has succeeded at %s, but its status is still that of an earlier one.", r.Object, m.Against)
	case statusContradicts:
		r.Cause = CauseContradictory
		r.Observe("The object says %s beside %s.", m.Claim, m.Against)
		r.Summary = fmt.Sprintf("The status of %s contradicts itself: %s beside %s.", r.Object, m.Claim, m.Against)
		r.Advice = "Check the real resource, and make whatever reads this status use the condition."
		r.Fix = "Derive the field from the condition, and write both in one update. Reading the object again between two changes drops the first."
	case statusLacksWrite:
		r.Summary = fmt.Sprintf("%s shows %s, because the write of %s was rejected and never retried.", r.Object, m.Claim, m.Against)
		r.Observe("Status shows %s, and the rejected write had %s.", m.Claim, m.Against)
	}
	explainLostWrite(r, m)
}

func explainLostWrite(r report, m *mismatchState) {
	if m.Lost == nil {
		if r.object.counts().Conflicts > 0 {
			r.Infer("Its conflicts are not the cause: no write to status was left without a retry.")
		}
		return
	}
	r.Cause = CauseLostWrite
	if m.Lost.Writer != "" {
		r.Writers = append(r.Writers, m.Lost.Writer)
	}
	r.Observe("A write to status was rejected%s, and none has followed.", explain.At(m.Lost.Time))
	if m.Fault != statusLacksWrite {
		r.Summary = strings.TrimSuffix(r.Summary, ".") + ", after a rejected status write was never retried."
		r.Infer("That write most likely held the right status.")
	}
	r.Fix = "Return the error from the status update, or requeue, so that a rejected write is made again."
}
