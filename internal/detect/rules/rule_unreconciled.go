package rules

import (
	"cmp"
	"fmt"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/explain"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// An unreconciled object has a spec that no controller has acted on.
const (
	TypeUnreconciled model.IncidentType = "unreconciled"

	CauseHungPass model.Cause = "hung-pass"
)

var unreconciledRule = Rule{
	Type: TypeUnreconciled, Noun: "unreconciled change", IsState: true,
	Causes:       []model.Cause{CauseHungPass, CauseOperatorDown},
	endsOnDelete: true,
	hooks:        unreconciledHooks{},
}

// UnreconciledThresholds tell a neglected change from one that waits in a queue.
type UnreconciledThresholds struct {
	// For is how long after a change of the spec status must be written.
	For time.Duration `yaml:"for"`
}

type unreconciledState struct {
	Generation int64 `cbor:"Generation"`
	Observed   int64 `cbor:"Observed"`
	// StatusManager is the field manager that last wrote status, if one did.
	StatusManager string   `cbor:"StatusManager,omitempty"`
	Activity      activity `cbor:"Activity"`
}

// specChange is when a generation came to be: after After, and by By.
type specChange struct {
	Generation int64      `cbor:"Generation"`
	After      model.Time `cbor:"After"`
	By         model.Time `cbor:"By"`
}

type unreconciledHooks struct{ noHooks }

func (unreconciledHooks) setDefaults(t *Thresholds) {
	t.Unreconciled = UnreconciledThresholds{For: 5 * time.Minute}
}

func (unreconciledHooks) requirements(t *Thresholds) []requirement {
	return []requirement{positive("unreconciled.for", t.Unreconciled.For)}
}

func (unreconciledHooks) onSnapshot(o *Object, snapshot *model.Observation) {
	at, lag := snapshot.Time, o.ongoing(TypeUnreconciled)
	changed := o.unansweredChange(at)
	o.SpecSeen = at
	if changed == 0 {
		if lag != nil {
			o.recover(lag, at)
		}
		return
	}
	if lag == nil {
		if at.Sub(changed) < o.mainThresholds().Unreconciled.For || o.isExplainedSince(changed) {
			return
		}
		lag = o.openWaiting(TypeUnreconciled, changed, snapshot)
	}
	lag.Unreconciled = &unreconciledState{
		Generation: o.Snapshot.Generation, Observed: o.Snapshot.StatusGeneration(),
		StatusManager: o.Snapshot.StatusManager(), Activity: o.activity(),
	}
	lag.extend(at, stateLasts, model.SeverityWarning)
}

// onWrite takes a write to status for the operator's answer.
func (unreconciledHooks) onWrite(o *Object, write *model.Observation) {
	if lag := o.ongoing(TypeUnreconciled); lag != nil && write.Detail.Write.Status {
		o.recover(lag, write.Time)
	}
}

func (unreconciledHooks) onDelete(o *Object) { o.SpecChange = nil }

// unansweredChange returns when the spec changed, if status is of an earlier generation and has
// not been written since. Otherwise it returns zero.
func (o *Object) unansweredChange(now model.Time) model.Time {
	s := o.Snapshot
	// A pod's observedGeneration depends on its kubelet's version. Starting a deletion adds a generation.
	if builtin, _ := kube.BuiltinOf(o.Type); !s.AwaitsController() || s.Paused || s.Deleting || builtin.Kind == "Pod" {
		o.SpecChange = nil
		return 0
	}
	written := o.lastStatusWrite()
	if written == 0 && s.StatusGeneration() > 0 {
		return 0 // It may have no status subresource, and then each write of status adds a generation.
	}
	if o.SpecChange == nil || o.SpecChange.Generation != s.Generation {
		o.SpecChange = o.dateSpecChange(now)
	}
	if max(written, s.LastTransition()) > o.SpecChange.After {
		return 0
	}
	return o.SpecChange.By
}

// dateSpecChange dates a generation that is new to the rule, which no field does. Removing a field
// moves no time in managedFields, so a time from before a watch's last snapshot is not this change's.
func (o *Object) dateSpecChange(now model.Time) *specChange {
	s := o.Snapshot
	changed := cmp.Or(s.LastSpecChange(), o.AuditedEdit)
	if s.Generation == 1 && s.Created != 0 {
		changed = s.Created
	} else if changed == 0 || s.Live && changed < o.SpecSeen.Add(-time.Second) {
		return &specChange{s.Generation, o.SpecSeen, now}
	}
	return &specChange{s.Generation, changed - 1, min(changed, now)}
}

// isExplainedSince reports whether another incident shows that the controller did take up a change.
func (o *Object) isExplainedSince(changed model.Time) bool {
	if mismatch := o.ongoing(TypeStatusMismatch); mismatch != nil && mismatch.Mismatch.Fault == statusIsBehind {
		return true
	}
	loop, stall := o.ongoing(TypeErrorLoop), o.ongoing(TypeStalled)
	return loop != nil && loop.Last >= changed || stall != nil && stall.Stalled.GaveUp >= changed
}

func (unreconciledHooks) explain(r report) {
	lag, state := r.candidate, r.candidate.Unreconciled
	operator := cmp.Or(state.StatusManager, lag.Controller.Name())
	if operator == "" || operator == defaultManager {
		operator += " of " + r.Object.Group.Value
	}
	r.groupAcrossControllers(operator)
	waited := format.Duration(lag.Last.Sub(lag.First))
	r.Observe("The spec changed%s, and status had not been written %s later.", explain.At(lag.First), waited)
	if state.Observed > 0 {
		r.Observe("The object is at generation %d, and its status at %d.", state.Generation, state.Observed)
	} else {
		r.Observe("No generation of the object has ever been observed.")
	}
	r.Summary = fmt.Sprintf("%s was changed, and no controller has acted on it for %s.", r.Object, waited)
	r.Advice = "Check that the operator runs, holds its lease and watches this namespace: " + r.operatorPods() + "."
	r.Fix = "Write observedGeneration in every pass, and give each pass a time limit with ReconciliationTimeout."

	switch did := state.Activity; {
	case r.joinFault():
	case did.PassBegan >= lag.First.Add(-time.Second) && !did.PassOver && lag.Last.Sub(did.PassBegan) >= hungAfter:
		// Counting the pass puts this object before those that wait behind it.
		r.Cause, r.Count = CauseHungPass, r.Count+1
		r.Observe("A pass began%s. It has logged no end, and no other has followed.", explain.At(did.PassBegan))
		r.Infer("That pass most likely hangs. It holds a worker, so other objects may be waiting behind it.")
		r.Summary = fmt.Sprintf("%s was changed, and the pass that took it up has not finished in %s.", r.Object, format.Duration(lag.Last.Sub(did.PassBegan)))
		r.Advice = "Save a goroutine dump from the operator's /debug/pprof, if it has one, and then restart it. Find its pod with " + r.operatorPods() + "."
	case r.explainSilence(did, lag.First):
		r.blameStoppedOperator()
	}
}
