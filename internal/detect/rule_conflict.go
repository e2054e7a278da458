package detect

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// conflictSlot is the grain of the conflict rule's window.
	conflictSlot = 10 * time.Second
	maxParties   = 8
)

type conflictState struct {
	// Slots counts the conflicts in the window, by slots since the episode's first.
	Slots []slotCount `cbor:"Slots"`
	Load  loadMeter   `cbor:"Load"`
	// Parties are the controllers that lost a write, or ran a pass, during the episode.
	Parties []party `cbor:"Parties"`
	// Parent is the object being reconciled, where that is not the target.
	Parent *model.Object `cbor:"Parent,omitempty"`
	// Audited are the writers that lost or won, and the rest counts what the losers lost to.
	Audited   writerTallies `cbor:"Audited,omitempty"`
	ToSelf    int64         `cbor:"ToSelf,omitempty"`
	ToReplica int64         `cbor:"ToReplica,omitempty"`
	ToOther   int64         `cbor:"ToOther,omitempty"`
}

type slotCount struct {
	_               struct{} `cbor:",toarray"`
	Slot, Conflicts int64
}

type party struct {
	Actor actor `cbor:"Actor"`
	// Pods are the latest two of its sources.
	Pods   []string `cbor:"Pods"`
	Lost   int64    `cbor:"Lost"`
	Passes int64    `cbor:"Passes"`
	Turns  int64    `cbor:"Turns"`
}

func (o *object) observeConflict(l *lane, observation *model.Observation) {
	rejection := o.isRejection(observation)
	audited := rejection && o.pairWithAudit(l, observation)
	e := o.ongoing(model.TypeConflict)
	if e != nil {
		e.attribute(l.Actor, observation.Source)
	}
	if l.ignored {
		return
	}
	if e == nil {
		if !rejection {
			return
		}
		e = o.open(model.TypeConflict, l, observation.Time, observation.Source)
		e.Conflict, e.Error = &conflictState{}, observation.Detail.Error
	}
	e.note(observation)
	if l.Actor == e.Actor && e.Site == "" {
		e.Site = observation.Detail.Site
	}
	if parent := observation.Detail.Parent; parent != nil && e.Conflict.Parent == nil && !o.is(*parent) {
		e.Conflict.Parent = parent
	}
	if rejection {
		e.Conflict.party(l.Actor, observation.Source).Lost++
		if !audited || e.Count == 0 {
			e.countConflict(observation, &o.rules.thresholds(e.Actor.Controller).Conflict)
		}
	}
}

// conflictAudited applies the conflict rule to an audit event, whose log line may have come first.
func (o *object) conflictAudited(l *lane, observation *model.Observation, logged bool) {
	e, write := o.ongoing(model.TypeConflict), observation.Detail.Write
	if l.ignored || e == nil && logged {
		return
	}
	if e == nil {
		e = o.open(model.TypeConflict, l, observation.Time, observation.Source)
		e.Conflict, e.Error, e.Workload, e.Guessed = &conflictState{}, observation.Detail.Error, write.Workload(), true
	}
	c := e.Conflict
	c.Audited.of(write.Writer).Lost++
	if winner := o.winner(write, observation.Time); winner != nil {
		switch kinshipOf(write.Writer, winner.Writer) {
		case kinSelf:
			c.ToSelf++
		case kinReplica:
			c.ToReplica++
			c.Audited.of(winner.Writer).Won++
		default:
			c.ToOther++
			c.Audited.of(winner.Writer).Won++
		}
	}
	e.note(observation)
	if !logged {
		e.countConflict(observation, &o.rules.thresholds(e.Actor.Controller).Conflict)
	}
}

// is reports whether a reference, which may lack a type, is to this object.
func (o *object) is(other model.Object) bool {
	return other.Name == o.identity.Name && (!other.Named() || sameType(other.Type, o.identity.Type))
}

func (e *episode) countConflict(observation *model.Observation, limits *ConflictThresholds) {
	at := observation.Time
	e.Count++
	e.Last, e.Until, e.Recovered = at, at.Add(limits.Quiet), false
	if observation.Signature.Precision == model.PrecisionNone {
		e.Untimed = true
		e.rate(model.SeverityInfo)
		return
	}
	conflicts, minutes := e.Conflict.window(int64(at.Sub(e.First)/conflictSlot), int64(limits.Window/conflictSlot))
	switch {
	case e.Conflict.Load.add(at, limits.Critical):
		e.rate(model.SeverityCritical)
	case minutes >= limits.Minutes || conflicts >= limits.Burst:
		e.rate(model.SeverityWarning)
	case e.Current >= model.SeverityWarning && (2*minutes > limits.Minutes || 2*conflicts > limits.Burst):
		// A warning holds until it has fallen to half its thresholds, so that it does not flap.
		e.rate(model.SeverityWarning)
	default:
		e.rate(model.SeverityInfo)
	}
}

// window adds a conflict in a slot. It returns the conflicts in the last width slots,
// and the number of minutes that had any.
func (c *conflictState) window(slot, width int64) (conflicts, minutes int) {
	const slotsPerMinute = int64(time.Minute / conflictSlot)
	c.Slots = slices.DeleteFunc(c.Slots, func(s slotCount) bool { return s.Slot <= slot-width })
	if n := len(c.Slots); n == 0 || c.Slots[n-1].Slot != slot {
		c.Slots = append(c.Slots, slotCount{Slot: slot})
	}
	c.Slots[len(c.Slots)-1].Conflicts++
	lastMinute := (slot - width) / slotsPerMinute
	if slot < width {
		lastMinute = -1
	}
	for _, s := range c.Slots {
		conflicts += int(s.Conflicts)
		if minute := s.Slot / slotsPerMinute; minute > lastMinute {
			minutes, lastMinute = minutes+1, minute
		}
	}
	return conflicts, minutes
}

// conflictPass notes a new pass during a conflict episode.
func (o *object) conflictPass(l *lane, observation *model.Observation, tookTurn bool) {
	e := o.ongoing(model.TypeConflict)
	if e == nil {
		return
	}
	p := e.Conflict.party(l.Actor, observation.Source)
	p.Passes++
	if tookTurn {
		p.Turns++
	}
	// The retry stands as a recovery until it is rejected too.
	e.Recovered = e.Recovered || p.Lost > 0
}

func (c *conflictState) party(who actor, source *model.Source) *party {
	at := slices.IndexFunc(c.Parties, func(p party) bool { return p.Actor == who })
	if at < 0 {
		if len(c.Parties) == maxParties {
			return &party{}
		}
		at, c.Parties = len(c.Parties), append(c.Parties, party{Actor: who})
	}
	p := &c.Parties[at]
	if pod := source.Label(); !slices.Contains(p.Pods, pod) {
		p.Pods = append(p.Pods[max(0, len(p.Pods)-1):], pod)
	}
	return p
}

func contended(t model.Type) bool {
	builtin, found := kube.BuiltinOf(t)
	return found && builtin.Contended
}
