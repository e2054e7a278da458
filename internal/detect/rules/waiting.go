package rules

import (
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/explain"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// This file has what the rules share whose objects wait for an operator that does nothing.

// CauseOperatorDown is an operator that has stopped working altogether.
const CauseOperatorDown model.Cause = "operator-down"

const (
	// silentAfter is how long an operator with work to do must log nothing to count as stopped.
	silentAfter = 5 * time.Minute
	// hungAfter is how long a pass must have run to count as hung.
	hungAfter = 3 * time.Minute
	// defaultManager is the field manager of every operator that keeps kubebuilder's name for its binary.
	defaultManager = "manager"
)

// activity is what was last seen of the operator's work on an object, as of a snapshot.
type activity struct {
	// PassBegan is the start of the latest pass, and PassOver tells that it logged an outcome.
	PassBegan model.Time `cbor:"PassBegan,omitempty"`
	PassOver  bool       `cbor:"PassOver,omitempty"`
	// LogsPasses tells that a pass shows in the log even when nothing goes wrong.
	LogsPasses bool `cbor:"LogsPasses,omitempty"`
	// Covered is how far a source that runs beside the logs, the audit log or a watch, is known to reach.
	Covered model.Time `cbor:"Covered,omitempty"`
}

func (o *Object) activity() activity {
	did := activity{Covered: max(o.AuditedEdit, o.AuditedDelete)}
	if o.Snapshot.Live {
		did.Covered = o.SnapshotAt
	}
	if main := o.mainController(); main != nil {
		pass := main.LatestPass()
		did.PassBegan, did.PassOver = pass.Began, pass.Ended || pass.Failed || pass.Achieved || pass.Rejected
		did.LogsPasses = main.Outcomes.LogsCleanPasses
	}
	return did
}

// mainThresholds are those of the controller that a snapshot's incident would be given to.
func (o *Object) mainThresholds() *Thresholds {
	if main := o.mainController(); main != nil {
		return main.thresholds
	}
	return &o.config.Thresholds
}

// openWaiting is like openFromSnapshot. If no log names the object, it takes the operator from the audit log.
func (o *Object) openWaiting(t model.IncidentType, since model.Time, snapshot *model.Observation) *candidate {
	opened := o.openFromSnapshot(t, since, snapshot)
	if opened.Workload == (model.Workload{}) && o.AuditedStatus != nil {
		opened.Workload = o.AuditedStatus.Workload()
		opened.Controller.Operator = opened.Workload.Name
	}
	opened.addEvidence(snapshot)
	return opened
}

// noteWrite remembers the latest audited write of each sort, which a run of the other would push out of [Object.Audit].
func (o *Object) noteWrite(write *model.Observation) {
	switch w := write.Detail.Write; {
	case w.Status:
		o.AuditedStatus = &timedWrite{*w, write.Time}
		o.noteStatusWrite(write.Time)
	case w.Creates:
		o.AuditedEdit, o.AuditedDelete = write.Time, 0
	case o.AuditedStatus == nil || o.AuditedStatus.User != w.User: // The operator's own write is no edit.
		o.AuditedEdit = write.Time
	}
}

// lastStatusWrite is the latest write to the status subresource, by managedFields or the audit log.
func (o *Object) lastStatusWrite() model.Time {
	if o.AuditedStatus == nil {
		return o.Snapshot.LastStatusWrite()
	}
	return max(o.AuditedStatus.Time, o.Snapshot.LastStatusWrite())
}

// explainSilence tells if the operator's log has fallen silent. It reports whether that shows the
// operator to have stopped by a time: a log that ends with all else may only have been saved then.
func (r report) explainSilence(did activity, by model.Time) (stopped bool) {
	c := r.candidate
	last := r.lookup.LastLine(c.Workload)
	r.finding.Provisional = true
	if !last.Dated() {
		r.Need("The operator's log would show whether it runs, and what it does with the object.")
		return false
	}
	if c.Last.Sub(last) < silentAfter {
		return false
	}
	r.Observe("The operator's log has no line after the one%s.", explain.At(last))
	return last < by && did.Covered > last
}

func (r report) blameStoppedOperator() {
	r.Cause = CauseOperatorDown
	r.Infer("The operator has stopped: it is not running, has lost its lease, or hangs.")
	r.Advice = "Bring the operator back, and it will catch up by itself. See whether it runs: " + r.operatorPods() + "."
}

// joinFault puts the incident in the problem of its operator's fault, if that is the last that
// the operator has logged, or was still going on while the object waited. It reports whether it did.
func (r report) joinFault() bool {
	c := r.candidate
	workload := c.Workload
	if workload == (model.Workload{}) {
		workload = r.stoppedNamesake()
	}
	fault := r.lookup.Fault(workload)
	r.finding.Provisional = true
	if fault == nil || c.Ended && fault.LastSeen > c.EndsAt {
		return false
	}
	loggedOn := min(r.lookup.LastLine(workload), c.Last).Sub(fault.LastSeen)
	if loggedOn > sameMoment && (loggedOn > signsWithin || fault.LastSeen < c.First) {
		return false
	}
	r.finding.WaitsOn, r.Cause = fault, CauseOperatorDown
	if workload != c.Workload {
		r.Infer("Its operator is taken to be " + workload.Namespace + "/" + workload.Name + ", from the name.")
	}
	r.Observe("Its operator has a fault of its own (%s), last seen%s.", CauseInWords(fault.Cause), explain.At(fault.LastSeen))
	r.Infer("The object most likely waits because of that.")
	r.Advice = "Mend the operator's fault, which is in the same problem, and it will catch up by itself: " + explain.Pods(workload.Namespace) + "."
	return true
}

// stoppedNamesake finds the operator of an object that no log names, as none does once its operator
// has been down for long. That is the one faulty operator that is named after the object's kind, its
// API group or the writer of its status.
func (r report) stoppedNamesake() (found model.Workload) {
	if _, builtin := kube.BuiltinOf(r.Object.Type); builtin {
		return found
	}
	group, _, _ := strings.Cut(r.Object.Group.Value, ".")
	manager := r.candidate.Controller.Operator
	for _, workload := range r.lookup.Stopped() {
		if workload.Name == manager || kube.ShareAWord(workload.Name, r.Object.Label()+" "+group+" "+manager) {
			if found != (model.Workload{}) {
				return model.Workload{}
			}
			found = workload
		}
	}
	return found
}

// groupAcrossControllers makes one problem of the objects that wait for one thing. Their
// controllers are guesses, which depend on whether a log names the object.
func (r report) groupAcrossControllers(waitedFor string) {
	r.finding.Wording, r.finding.AcrossControllers = waitedFor, true
}

// operatorPods gives a command that lists the operator's pods.
func (r report) operatorPods() string {
	return explain.Pods(r.candidate.Workload.Namespace)
}
