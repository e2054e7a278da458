package rules

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Observe counts the next observation and passes it to the rules. The controller is nil
// for a write, a snapshot or a deletion, which no controller's log told of.
func (o *Object) Observe(c *Controller, observation *model.Observation) {
	if observation.Signature.IsBareStep() {
		for _, rule := range table {
			rule.hooks.onStep(c, observation)
		}
		return
	}
	switch observation.Signature.Action {
	case model.ActionConflict:
		o.observeConflict(c, observation)
	case model.ActionWrite:
		o.observeWrite(observation)
	case model.ActionRejection:
		o.observeRejection(c, observation)
	case model.ActionSnapshot:
		o.observeSnapshot(observation)
	case model.ActionEvent:
		o.observeEvent(observation)
	case model.ActionSign:
		o.activeAt(observation.Time)
		c.observeSign(observation)
	case model.ActionDeleted:
		o.observeDeletion(observation)
	default:
		if observation.Detail != nil && observation.Detail.Gone {
			o.deleted(observation.Time)
		} else if c != nil && c.Observe(observation) {
			o.activeAt(observation.Time)
		}
	}
}

// CountOnly counts an observation whose time the rules cannot use. It goes to a second
// Object, whose candidates are thrown away.
func (o *Object) CountOnly(c *Controller, observation *model.Observation) {
	if o.OutOfWindow == nil {
		o.OutOfWindow = &Object{}
	}
	counter := o.OutOfWindow
	counter.Bind(o.identity, o.config, o.reached)
	if c != nil {
		c = counter.Controller(c.ID)
		c.ignored = true
	}
	counter.Observe(c, observation)
	counter.Candidates = nil
}

// AllControllers includes those that [Object.CountOnly] has counted for.
func (o *Object) AllControllers() []*Controller {
	if o.OutOfWindow == nil {
		return o.Controllers
	}
	return slices.Concat(o.Controllers, o.OutOfWindow.Controllers)
}

func (o *Object) activeAt(at model.Time) {
	if o.First == 0 {
		o.First = at
	}
	o.Last = at
}

func (o *Object) existedAt(at model.Time) {
	if o.Facts == nil {
		o.Facts = &model.ClusterFacts{}
	}
	o.Facts.Exists = at
}

func (o *Object) observeConflict(c *Controller, line *model.Observation) {
	o.activeAt(line.Time)
	echo, audited := !o.Echoes.IsNewRejection(line, o.reached), false
	if !echo {
		c.Counted.Conflicts++
		c.LoggedConflicts++
		countedFor, found := o.Logged(line.Time, line.Source.Pod, c.ID, o.reached)
		// The log knows the controller better than the audit log did, so the count moves here.
		if other := o.findController(countedFor); found && other != nil {
			other.Counted.Conflicts--
		}
		audited = found
	}
	for _, rule := range table {
		rule.hooks.onConflict(c, line, echo, audited)
	}
}

func (o *Object) observeWrite(write *model.Observation) {
	o.activeAt(write.Time)
	o.existedAt(write.Time)
	o.recordWrite(write.Detail.Write, write.Time)
	o.noteWrite(write)
	for _, rule := range table {
		rule.hooks.onWrite(o, write)
	}
}

func (o *Object) observeRejection(c *Controller, write *model.Observation) {
	o.activeAt(write.Time)
	o.existedAt(write.Time)
	logged := o.Audited(write.Time, write.Detail.Write.Pod, c.ID, o.reached)
	if !logged {
		c.Counted.Conflicts++
	}
	for _, rule := range table {
		rule.hooks.onRejection(c, write, logged)
	}
}

func (o *Object) observeSnapshot(snapshot *model.Observation) {
	if o.First == 0 {
		o.activeAt(snapshot.Time)
	}
	o.existedAt(snapshot.Time)
	wasHeld := o.Snapshot != nil && o.Snapshot.Deleting && len(o.Snapshot.Finalizers) > 0
	o.Snapshot, o.SnapshotAt = snapshot.Detail.Snapshot, snapshot.Time
	// Only a watch tells of owners, so other snapshots leave the one that is known.
	if o.Facts.StatusManager = o.Snapshot.StatusManager(); o.Snapshot.Owner != nil || o.Snapshot.Writes != nil {
		o.Facts.Owner = o.Snapshot.Owner
	}
	// The audit log has no event for the end of a held object, only the write that lets it go.
	if wasHeld && o.Snapshot.Deleting && len(o.Snapshot.Finalizers) == 0 {
		o.existedAt(0)
		o.deleted(snapshot.Time)
		return
	}
	o.recoverByStatus(snapshot.Time)
	o.judgeWarnings(snapshot)
	for _, rule := range table {
		rule.hooks.onSnapshot(o, snapshot)
	}
	for _, rule := range table {
		rule.hooks.afterSnapshot(o, snapshot)
	}
}

// deleted ends what was wrong with an object that no longer exists.
func (o *Object) deleted(at model.Time) {
	for _, rule := range table {
		if c := o.ongoing(rule.Type); c != nil && rule.endsOnDelete {
			o.recover(c, at)
		}
		rule.hooks.onDelete(o)
	}
	o.Events = nil
	for _, c := range o.Controllers {
		c.ForgetOutcomes()
	}
}
