package detect

import (
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// trailingLines is how long after a pass's end a line without an id may still belong to it.
const trailingLines = time.Second

// pass is one run of Reconcile, as far as its lines have come.
type pass struct {
	Open  bool       `cbor:"Open"`
	ID    uint64     `cbor:"ID"`
	Began model.Time `cbor:"Began"`
	Last  model.Time `cbor:"Last"`
	// Marks has a bit for each of the stream's tallies that the pass has logged.
	Marks  uint64 `cbor:"Marks"`
	Ended  bool   `cbor:"Ended"`
	Failed bool   `cbor:"Failed"`
	// Rejected tells of a conflict, Succeeded of a line that closes the pass as a success,
	// and Achieved of one that reports some success on the way.
	Rejected  bool `cbor:"Rejected,omitempty"`
	Succeeded bool `cbor:"Succeeded,omitempty"`
	Achieved  bool `cbor:"Achieved,omitempty"`
	// Told tells that the rules have counted its failure, and Settled that it is over.
	Told    bool `cbor:"Told,omitempty"`
	Settled bool `cbor:"Settled,omitempty"`
	// InStreak tells that it fails as the passes before it did; if not, Fresh is how it fails.
	InStreak bool    `cbor:"InStreak,omitempty"`
	Fresh    *streak `cbor:"Fresh,omitempty"`
}

func (o *object) observePass(l *lane, observation *model.Observation) {
	s := l.stream(observation.Source.ID())
	var current *pass
	if observation.Signature.HasPass {
		current = o.passByID(l, s, observation)
	} else {
		current = o.passByWording(l, s, observation)
	}
	event := observation.Signature.Action
	if observation.Text != "" {
		o.hotLoopLine(l, observation)
	}
	o.observeOutcome(l, current, observation)
	if current == nil || event == model.ActionStep {
		return
	}
	o.seen(observation.Time)
	current.Last = observation.Time
	current.Ended = current.Ended || endsPass(event)
	if event.Fails() && !current.Failed {
		current.Failed = true
		if !observation.Signature.HasPass || l.Recent.fail(observation.Pass) {
			l.Counts.Failures++
		}
	}
}

// observeOutcome takes what a line says of how its pass went. The pass may be nil.
func (o *object) observeOutcome(l *lane, p *pass, observation *model.Observation) {
	event, detail := observation.Signature.Action, observation.Detail
	rejected := detail != nil && detail.Rejected != nil
	if rejected && p != nil && !p.Rejected {
		p.Rejected = true
		o.loggedRejection(l, observation)
		o.hotLoopRejection(l, observation)
	}
	switch {
	case event.Fails() && detail != nil && (!rejected || event == model.ActionTerminal):
		// With an id, it is the end of a pass whose retry began within the same tick.
		if p != nil || observation.Signature.HasPass || event >= model.ActionTerminal {
			o.failed(l, p, observation)
		}
	case p != nil:
		p.Succeeded = p.Succeeded || event == model.ActionSuccess
		p.Achieved = p.Achieved || event == model.ActionAchieved
	case event == model.ActionAchieved && !observation.Signature.HasPass && observation.Time.Sub(l.Record.Failed) > trailingLines:
		// An operator that logs no clean passes may still record an event for one.
		o.settle(l, &pass{Open: true, Began: observation.Time, Last: observation.Time, Achieved: true})
	}
}

// passByID returns the stream's current pass, or nil for a stray line of an earlier one.
func (o *object) passByID(l *lane, s *stream, observation *model.Observation) *pass {
	if !s.HasIDs {
		// What this source logged without ids was part of passes that have them.
		s.HasIDs, s.Tallies = true, nil
	}
	if l.Recent.add(observation.Pass, observation.Time) {
		l.Counts.Reconciles++
		o.begin(l, s, observation)
	}
	if s.Current.ID == observation.Pass {
		return &s.Current
	}
	if observation.Signature.Action.Fails() && l.Recent.fail(observation.Pass) {
		l.Counts.Failures++
	}
	return nil
}

// passByWording returns the pass that a line without an id belongs to, if any.
func (o *object) passByWording(l *lane, s *stream, observation *model.Observation) *pass {
	current := &s.Current
	over := !current.Open || current.Ended && observation.Time.Sub(current.Last) > trailingLines
	if s.HasIDs || observation.Signature.Action == model.ActionAchieved {
		if over {
			return nil
		}
		return current
	}
	mark, proves := s.Tallies.add(observation.Signature)
	repeated := proves && current.Marks&mark != 0
	starts := proves && proofOf(observation.Signature.Action).starts()
	switch {
	case starts && current.Ended, repeated, over && (proves || observation.Signature.Action.Fails()):
		o.begin(l, s, observation)
	case over:
		return nil
	}
	current.Marks |= mark
	return current
}

func (o *object) begin(l *lane, s *stream, observation *model.Observation) {
	o.settle(l, &s.Current)
	s.Current = pass{Open: true, ID: observation.Pass, Began: observation.Time, Last: observation.Time}
	o.passBegan(l, observation)
}

func endsPass(event model.Action) bool {
	return event == model.ActionEnd || event == model.ActionSuccess || event == model.ActionFailure || event == model.ActionTerminal
}
