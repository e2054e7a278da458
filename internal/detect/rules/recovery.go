package rules

import (
	"time"

	"github.com/loopwatch/loopwatch/internal/kube/condition"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Many operators log nothing for a pass that succeeds, and leave Ready=True alone while passes
// fail. The only sign that such failures are over is that status has been written again.

// passWritesWithin is how long after logging its failure a pass may still write status.
const passWritesWithin = 5 * time.Second

func (o *Object) lastFailure() (last model.Time) {
	for _, c := range o.Controllers {
		last = max(last, c.Outcomes.LastFailure)
	}
	return last
}

// noteStatusWrite remembers the first write to status after the last failed pass.
func (o *Object) noteStatusWrite(at model.Time) {
	if failed := o.lastFailure(); failed.Dated() && o.WrittenSinceFailure <= failed && at.Sub(failed) > passWritesWithin {
		o.WrittenSinceFailure = at
	}
}

// recoverByStatus ends the logged failures if status was written after them, and says that all is well.
func (o *Object) recoverByStatus(at model.Time) {
	o.noteStatusWrite(o.Snapshot.LastStatusWrite())
	failed, written := o.lastFailure(), o.WrittenSinceFailure
	if failed == 0 || written <= failed || !condition.AllIsWell(o.Snapshot) {
		return
	}
	// A watch may show the status that a pass writes on its way to failing again.
	if o.Snapshot.Live && at.Sub(written) < o.mainThresholds().StatusMismatch.For {
		return
	}
	for _, t := range []model.IncidentType{TypeErrorLoop, TypeStalled} {
		if c := o.ongoing(t); c != nil && c.SnapshotAt == 0 {
			o.recover(c, at)
		}
	}
	for _, c := range o.Controllers {
		c.ForgetOutcomes()
	}
}
