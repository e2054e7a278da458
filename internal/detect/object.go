package detect

import (
	"cmp"

	"github.com/loopwatch/loopwatch/internal/model"
)

// object is the state of one object of a key.
type object struct {
	// Anchor is one of the object's signatures, which finds it again under a larger cast.
	Anchor model.ID `cbor:"Anchor"`
	// Type finds it where that signature has gone.
	Type   model.Type  `cbor:"Type"`
	First  model.Time  `cbor:"First"`
	Last   model.Time  `cbor:"Last"`
	Lanes  []*lane     `cbor:"Lanes"`
	Echoes []echoGroup `cbor:"Echoes,omitempty"`
	// Unlogged and Unaudited pair each audited rejection with its log line.
	Unlogged     unpaired            `cbor:"Unlogged,omitempty"`
	Unaudited    unpaired            `cbor:"Unaudited,omitempty"`
	Audit        *auditState         `cbor:"Audit,omitempty"`
	ClusterFacts *model.ClusterFacts `cbor:"Trace,omitempty"`
	LostWrite    *lostWrite          `cbor:"LostWrite,omitempty"`
	// Strays counts the lines whose time cannot be judged.
	Strays *object `cbor:"Strays,omitempty"`
	// Status is the latest snapshot, taken at StatusAt.
	Status   *model.Snapshot `cbor:"Status,omitempty"`
	StatusAt model.Time      `cbor:"StatusAt,omitempty"`
	// Flipped is the last change of the latest flip that was judged.
	Flipped model.Time `cbor:"Flipped,omitempty"`
	// Episodes are those that are open or ended lately, oldest first.
	Episodes []*episode `cbor:"Episodes,omitempty"`

	index    int
	identity model.Object
	rules    *Rules
}

func (o *object) bind(l *lane) {
	l.thresholds = o.rules.thresholds(l.Actor.Controller)
	l.ignored = o.rules.ignores(o.identity, l.Actor)
}

func (o *object) observe(l *lane, observation *model.Observation) {
	switch event := observation.Signature.Action; {
	case event.FromCluster():
		o.observeCluster(l, observation)
	case event == model.ActionConflict:
		o.seen(observation.Time)
		o.observeConflict(l, observation)
	default:
		o.observePass(l, observation)
	}
}

func (o *object) seen(at model.Time) {
	if o.First == 0 {
		o.First = at
	}
	o.Last = at
}

// passBegan tells each rule of a new pass.
func (o *object) passBegan(l *lane, observation *model.Observation) {
	o.seen(observation.Time)
	if observation.Signature.Action != model.ActionFailure && observation.Signature.Action != model.ActionError {
		o.endEchoes(observation.Source.ID())
	}
	tookTurn := l.takeTurn(observation.Source.ID())
	l.Workload = observation.Source.Workload()
	l.Record.LogsClean = l.Record.LogsClean || !observation.Signature.Action.Fails()
	l.ranIn(observation.Source.Image, observation.Time)
	o.retried()
	if l.ignored {
		return
	}
	if observation.Signature.Precision != model.PrecisionNone {
		o.hotLoopPass(l, observation)
	}
	o.conflictPass(l, observation, tookTurn)
	o.stalledPass(l)
}

// absorb takes in an object that later evidence showed to be this one.
func (o *object) absorb(other *object) {
	o.First, o.Last = min(o.First, other.First), max(o.Last, other.Last)
	o.Episodes = append(o.Episodes, other.Episodes...)
	o.Strays = cmp.Or(o.Strays, other.Strays)
	o.Audit, o.ClusterFacts = cmp.Or(o.Audit, other.Audit), cmp.Or(o.ClusterFacts, other.ClusterFacts)
	for _, l := range other.Lanes {
		o.Lanes = append(o.Lanes, l)
		o.bind(l)
	}
}

func (o *object) counts() (total model.Counts) {
	for _, l := range o.Lanes {
		total = total.Plus(l.counts())
	}
	if o.Audit != nil {
		total.Writes = o.Audit.Writes
	}
	if o.Strays != nil {
		total = total.Plus(o.Strays.counts())
	}
	return total
}

func (o *object) summary() model.ObjectSummary {
	summary := model.ObjectSummary{
		ID: objectID(o.identity), Object: o.identity, Counts: o.counts(), FirstSeen: o.First, LastSeen: o.Last, ClusterFacts: o.ClusterFacts,
	}
	busiest := int64(-1)
	for _, l := range o.Lanes {
		if counts := l.counts(); counts.Reconciles+counts.Conflicts > busiest {
			busiest = counts.Reconciles + counts.Conflicts
			summary.Operator, summary.Controller = model.OrNull(l.Actor.Operator), model.OrNull(l.Actor.Controller)
		}
	}
	return summary
}
