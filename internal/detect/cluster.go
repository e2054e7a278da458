package detect

import (
	"cmp"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

// observeCluster takes an audit event or a snapshot. Only a rejection has a lane.
func (o *object) observeCluster(l *lane, observation *model.Observation) {
	at := observation.Time
	if o.ClusterFacts == nil {
		o.ClusterFacts = &model.ClusterFacts{}
	}
	o.ClusterFacts.Exists = at
	switch observation.Signature.Action {
	case model.ActionWrite:
		o.seen(at)
		o.observeWrite(observation)
	case model.ActionRejection:
		o.seen(at)
		o.observeRejection(l, observation)
	case model.ActionSnapshot:
		o.observeSnapshot(observation)
	default:
		o.ClusterFacts.Exists = 0
		o.deleted(at)
	}
}

func (o *object) observeSnapshot(observation *model.Observation) {
	at, snapshot := observation.Time, observation.Detail.Snapshot
	if o.First == 0 {
		o.seen(at)
	}
	o.Status, o.StatusAt = snapshot, at
	o.overwritten(snapshot)
	if e := o.ongoing(model.TypeErrorLoop); e != nil && recoveredAfter(snapshot, e.Last) {
		o.recover(e, at)
	}
	o.hotLoopFlips(observation)
	o.stalledSnapshot(observation, o.statusSnapshot(observation))
}

// deleted ends what was wrong with an object that is no more.
func (o *object) deleted(at model.Time) {
	for _, kind := range []model.IncidentType{model.TypeErrorLoop, model.TypeStalled, model.TypeStatusMismatch} {
		if e := o.ongoing(kind); e != nil {
			o.recover(e, at)
		}
	}
	o.LostWrite = nil
	for _, l := range o.Lanes {
		l.Record = record{LogsClean: l.Record.LogsClean}
	}
}

// openFromCluster opens an episode that a snapshot shows, and lays it at the door of the
// controller that logs most about the object, else of whoever last wrote its status.
func (o *object) openFromCluster(kind model.IncidentType, since model.Time, observation *model.Observation) *episode {
	at := observation.Time
	if !since.Dated() || since > at {
		since = at
	}
	e := &episode{Type: kind, First: since, Count: 1, Guessed: true, Noticed: at}
	if owner := o.owner(); owner != nil {
		e.Actor, e.Workload = owner.Actor, owner.Workload
	} else if managers := slices.DeleteFunc(slices.Clone(observation.Detail.Snapshot.Managers),
		func(m model.Manager) bool { return !m.Status }); len(managers) > 0 {
		e.Actor.Operator = slices.MaxFunc(managers, func(a, b model.Manager) int { return cmp.Compare(a.Time, b.Time) }).Name
	}
	o.Episodes = append(o.Episodes, e)
	return e
}

// owner is the lane with the most passes, or nil.
func (o *object) owner() (busiest *lane) {
	most := int64(0)
	for _, l := range o.Lanes {
		if passes := l.counts().Reconciles; passes > most {
			busiest, most = l, passes
		}
	}
	return busiest
}
