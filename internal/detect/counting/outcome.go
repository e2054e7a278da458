package counting

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// passTimeout is how long after its last line a pass with no end line counts as over.
	passTimeout = 10 * time.Minute
	keptErrors  = 3
)

// Outcomes is how one controller's passes on an object have turned out.
type Outcomes struct {
	// Run is the passes that have failed since one last succeeded, and Streak the latest of
	// them that share a wording.
	Run    *Run    `cbor:"Run,omitempty"`
	Streak *Streak `cbor:"Streak,omitempty"`
	// LastFailure is the latest failure other than a conflict. Errors are the latest distinct texts.
	LastFailure model.Time `cbor:"Failed,omitempty"`
	Errors      []string   `cbor:"Errors,omitempty"`
	// FirstClean and LastClean are the first and the latest pass since then that logged no failure.
	FirstClean model.Time `cbor:"CleanSince,omitempty"`
	LastClean  model.Time `cbor:"Clean,omitempty"`
	// LastSuccess is the start of the latest of those passes that logged a success in so many
	// words. SuccessSince is the start of the first in an unbroken run of such passes, and
	// Succeeding tells that the run goes on.
	LastSuccess  model.Time `cbor:"Claimed,omitempty"`
	SuccessSince model.Time `cbor:"ClaimedSince,omitempty"`
	Succeeding   bool       `cbor:"Claiming,omitempty"`
	// LogsCleanPasses tells that a pass shows in the log even when nothing goes wrong.
	LogsCleanPasses bool `cbor:"LogsClean,omitempty"`
	// LogsOutcomes is surer: it tells of a line that starts a pass, or closes one that did not fail.
	LogsOutcomes bool `cbor:"LogsOutcomes,omitempty"`
	// LogsEnds tells of a line that closes a pass that did not fail.
	LogsEnds bool `cbor:"LogsEnds,omitempty"`
}

// fail takes a line that tells of a failure other than a conflict. The pass may be nil.
func (t *Tracker) fail(pass *Pass, line *model.Observation) {
	t.Outcomes.recordFailure(line.Time, line.Detail.Error)
	if pass != nil && line.Signature.Precision != model.PrecisionNone {
		if !pass.FailureReported {
			t.extendRun(line.Time)
		}
		t.extendStreak(pass, line)
	}
	t.options.Listener.PassFailed(pass, line)
	if pass != nil {
		pass.FailureReported = true
	}
}

func (o *Outcomes) recordFailure(at model.Time, text string) {
	*o = Outcomes{
		Run: o.Run, Streak: o.Streak, LastFailure: at, Errors: o.Errors,
		LogsCleanPasses: o.LogsCleanPasses, LogsOutcomes: o.LogsOutcomes, LogsEnds: o.LogsEnds,
	}
	if text != "" && !slices.Contains(o.Errors, text) {
		o.Errors = append(slices.Clone(o.Errors[max(0, len(o.Errors)-keptErrors+1):]), text)
	}
}

// settle takes a pass as over.
func (t *Tracker) settle(pass *Pass) {
	if !pass.Open || pass.Settled {
		return
	}
	pass.Settled = true
	t.countFailedForImage(pass, pass.TentativeIn)
	if pass.NewStreak != nil && pass.NewStreak.Last >= t.Outcomes.LastClean {
		t.Outcomes.Run.remember(t.Outcomes.Streak)
		t.Outcomes.Streak, pass.NewStreak = pass.NewStreak, nil
	}
	if t.Outcomes.recordEnd(pass) {
		t.options.Listener.PassSucceeded(pass)
	}
}

// recordEnd takes a pass that is over, and reports whether it was clean and no later one has failed.
func (o *Outcomes) recordEnd(pass *Pass) bool {
	if pass.Failed || pass.Rejected || pass.Began < o.LastFailure {
		o.Succeeding = false
		return false
	}
	if o.FirstClean == 0 {
		o.FirstClean = pass.Last
	}
	o.Run, o.Streak, o.LastClean = nil, nil, max(o.LastClean, pass.Last)
	// In a pass with an id, one step's success says little, unless the operator is known to log its failures.
	succeeded := pass.Succeeded || pass.Achieved && (pass.ID == 0 || o.LastFailure != 0)
	if succeeded {
		o.LastSuccess = max(o.LastSuccess, pass.Began)
		if !o.Succeeding {
			o.SuccessSince = pass.Began
		}
	}
	o.Succeeding = succeeded
	return true
}

// toldOutcome reports whether the pass has said how it went.
func (p *Pass) toldOutcome() bool { return p.Ended || p.Achieved }

// SettleTimedOut settles the passes that have logged nothing for too long. A pass that has
// logged its end is left open, because a failure may be logged just after that line.
func (t *Tracker) SettleTimedOut(now model.Time) {
	for _, s := range t.Streams {
		if now >= s.Current.Last.Add(passTimeout) {
			t.settle(&s.Current)
		}
	}
}

// SettleFinished settles every pass that is over, for when there are no more lines. It
// returns when the next clean pass will time out, or zero.
func (t *Tracker) SettleFinished(now model.Time) (next model.Time) {
	for _, s := range t.Streams {
		pass := &s.Current
		if deadline := pass.Last.Add(passTimeout); now >= deadline || pass.toldOutcome() {
			t.settle(pass)
		} else if pass.Open && !pass.Settled && !pass.Failed {
			next = model.Sooner(next, deadline)
		}
	}
	return next
}

// OutcomesAt returns the outcomes as they would be if the passes that are over were settled.
func (t *Tracker) OutcomesAt(now model.Time) Outcomes {
	outcomes := t.Outcomes
	for _, s := range t.Streams {
		if pass := &s.Current; pass.Open && !pass.Settled && (pass.toldOutcome() || now.Sub(pass.Last) >= passTimeout) {
			outcomes.recordEnd(pass)
		}
	}
	return outcomes
}

// ForgetOutcomes is for a deleted object: a new one of the same name starts clean.
func (t *Tracker) ForgetOutcomes() {
	t.Outcomes = Outcomes{LogsCleanPasses: t.Outcomes.LogsCleanPasses, LogsOutcomes: t.Outcomes.LogsOutcomes}
}

// LatestPass returns the pass that began last, or the zero Pass.
func (t *Tracker) LatestPass() Pass {
	if len(t.Streams) == 0 {
		return Pass{}
	}
	return t.Streams[len(t.Streams)-1].Current
}
