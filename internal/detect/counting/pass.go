package counting

import (
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// trailingLines is how long after a pass's end a line without an id may still belong to it.
const trailingLines = time.Second

// Pass is one run of Reconcile, as far as its lines have come.
type Pass struct {
	// Open is false only before a stream's first pass.
	Open  bool       `cbor:"Open"`
	ID    uint64     `cbor:"ID"`
	Began model.Time `cbor:"Began"`
	Last  model.Time `cbor:"Last"`
	// Phrases has a bit for each of the stream's phrases that the pass has logged.
	Phrases uint64 `cbor:"Marks,omitempty"`
	Ended   bool   `cbor:"Ended,omitempty"`
	Failed  bool   `cbor:"Failed,omitempty"`
	// Tentative tells that all its failures are such as a success withdraws. PriorFailure is
	// the time of the failure before them.
	Tentative    bool       `cbor:"Tentative,omitempty"`
	PriorFailure model.Time `cbor:"PriorFailure,omitempty"`
	// CountedFailed tells that it is among its image's failed passes. TentativeIn is that image
	// while its failure may still be withdrawn.
	CountedFailed bool   `cbor:"CountedFailed,omitempty"`
	TentativeIn   string `cbor:"TentativeIn,omitempty"`
	// Rejected tells that it lost a write to a conflict.
	Rejected bool `cbor:"Rejected,omitempty"`
	// Succeeded tells that a line closed it as a success, and Achieved that a line
	// reported some success on the way.
	Succeeded bool `cbor:"Succeeded,omitempty"`
	Achieved  bool `cbor:"Achieved,omitempty"`
	// FailureReported tells that the listener has already heard of a failure in this pass.
	FailureReported bool `cbor:"Told,omitempty"`
	// Settled tells that it is over, and that its outcome is recorded.
	Settled bool `cbor:"Settled,omitempty"`
	// InStreak tells that it failed as the passes before it did. If it failed in another
	// way, NewStreak is the streak that it starts.
	InStreak  bool    `cbor:"InStreak,omitempty"`
	NewStreak *Streak `cbor:"Fresh,omitempty"`
}

// Observe takes the next log line about the object, other than a conflict's own. It reports
// whether the line belongs to a pass and is more than a step.
func (t *Tracker) Observe(line *model.Observation) bool {
	s := t.stream(line)
	if s.failsBetweenPasses(line) {
		t.failBetweenPasses(s, line)
		return true
	}
	var current *Pass
	if line.Signature.HasPass {
		current = t.passByID(s, line)
	} else {
		current = t.passByPhrase(s, line)
	}
	if line.Text != "" {
		t.options.Listener.LineKept(line)
	}
	if current != nil {
		t.weighFailure(current, line)
	}
	t.observeOutcome(current, line)
	action := line.Signature.Action
	if current == nil || action == model.ActionStep {
		return false
	}
	current.Last = line.Time
	t.Outcomes.LogsOutcomes = t.Outcomes.LogsOutcomes || action.Frames()
	t.Outcomes.LogsEnds = t.Outcomes.LogsEnds || action == model.ActionEnd || action == model.ActionSuccess
	current.Ended = current.Ended || endsPass(action)
	if action.Fails() && !current.Failed {
		current.Failed = true
		if !line.Signature.HasPass || t.PassIDs.markFailed(line.Pass) {
			t.Counted.Failures++
		}
	}
	t.countFailedForImage(current, line.Source.Image)
	return true
}

// weighFailure notes whether a pass's failures are all tentative, and withdraws them if it succeeds.
func (t *Tracker) weighFailure(pass *Pass, line *model.Observation) {
	switch action := line.Signature.Action; {
	case action.Fails():
		pass.Tentative = line.Detail != nil && line.Detail.Tentative && (pass.Tentative || !pass.Failed)
		if pass.Tentative && !pass.Failed {
			pass.PriorFailure = t.Outcomes.LastFailure
		}
	case action == model.ActionSuccess && pass.Tentative && !pass.Settled && t.Outcomes.LastFailure <= pass.Last:
		pass.Tentative, pass.Failed, pass.FailureReported, pass.InStreak, pass.NewStreak = false, false, false, false, nil
		t.Outcomes.LastFailure = pass.PriorFailure
		if pass.ID == 0 || t.PassIDs.unmarkFailed(pass.ID) {
			t.Counted.Failures--
		}
	}
}

// observeOutcome takes what a line says of how its pass went. The pass may be nil.
func (t *Tracker) observeOutcome(pass *Pass, line *model.Observation) {
	action, detail := line.Signature.Action, line.Detail
	rejected := detail != nil && detail.Rejected != nil
	if rejected && pass != nil && !pass.Rejected {
		pass.Rejected = true
		t.countFailedForImage(pass, line.Source.Image)
		t.options.Listener.PassRejected(line)
	}
	switch {
	case action.Fails() && detail != nil && (!rejected || action == model.ActionTerminal):
		// A line with an id and no pass ends an earlier pass, whose retry began at the same time stamp.
		if pass != nil || line.Signature.HasPass || action == model.ActionTerminal || action == model.ActionPanic {
			t.fail(pass, line)
		}
	case pass != nil:
		pass.Succeeded = pass.Succeeded || action == model.ActionSuccess
		pass.Achieved = pass.Achieved || action == model.ActionAchieved
	case action == model.ActionAchieved && !line.Signature.HasPass && line.Time.Sub(t.Outcomes.LastFailure) > trailingLines:
		// An operator that logs no clean passes may still record a Kubernetes Event for one.
		t.settle(&Pass{Open: true, Began: line.Time, Last: line.Time, Achieved: true})
	}
}

// passByID returns the stream's current pass, or nil for a late line of an earlier one.
func (t *Tracker) passByID(s *stream, line *model.Observation) *Pass {
	if !s.HasIDs {
		// What this source logged without ids was part of passes that have them.
		s.HasIDs, s.Phrases = true, nil
	}
	if t.PassIDs.add(line.Pass, line.Time, t.options.Reached) {
		t.Counted.Reconciles++
		t.begin(s, line)
	}
	if s.Current.ID == line.Pass {
		return &s.Current
	}
	if line.Signature.Action.Fails() && t.PassIDs.markFailed(line.Pass) {
		t.Counted.Failures++
		t.countFailedForImage(&Pass{Failed: true}, line.Source.Image)
	}
	return nil
}

// passByPhrase returns the pass that a line without an id belongs to, or nil.
func (t *Tracker) passByPhrase(s *stream, line *model.Observation) *Pass {
	current, action := &s.Current, line.Signature.Action
	over := !current.Open || current.Ended && line.Time.Sub(current.Last) > trailingLines
	if s.HasIDs || action == model.ActionAchieved {
		if over {
			return nil
		}
		return current
	}
	bit, proves := s.Phrases.add(line.Signature, t.options.Reached)
	repeated := proves && current.Phrases&bit != 0
	starts := proves && proofOf(action).starts()
	switch {
	case starts && current.Ended, repeated, over && (proves || action.Fails()):
		t.begin(s, line)
	case over:
		return nil
	}
	current.Phrases |= bit
	return current
}

func (t *Tracker) begin(s *stream, line *model.Observation) {
	t.settle(&s.Current)
	s.Current = Pass{Open: true, ID: line.Pass, Began: line.Time, Last: line.Time}
	alternated := t.switchTo(s)
	t.Workload = line.Source.Workload()
	t.Outcomes.LogsCleanPasses = t.Outcomes.LogsCleanPasses || !line.Signature.Action.Fails()
	t.countForImage(line.Source.Image, line.Time, alternated)
	t.options.Listener.PassBegan(line, alternated)
}

func endsPass(action model.Action) bool {
	return action == model.ActionEnd || action == model.ActionSuccess || action == model.ActionFailure || action == model.ActionTerminal
}
