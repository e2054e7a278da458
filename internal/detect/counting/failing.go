package counting

import "github.com/loopwatch/loopwatch/internal/model"

// Failing is a failure that no pass has been seen to put right.
type Failing struct {
	At     model.Time
	Error  string
	Passes int64
	// Retry is the last line of a later pass that has not told its outcome, or zero.
	Retry model.Time
}

// Failing reports whether the last pass to tell its outcome failed, other than by a conflict.
func (t *Tracker) Failing() (Failing, bool) {
	outcomes, streak := &t.Outcomes, t.Outcomes.Streak
	if outcomes.LastFailure == 0 || outcomes.LastClean != 0 {
		return Failing{}, false
	}
	failing := Failing{At: outcomes.LastFailure, Passes: 1}
	for _, s := range t.Streams {
		switch pass := &s.Current; {
		case pass.NewStreak != nil && pass.NewStreak.Last == failing.At:
			streak = pass.NewStreak
		case !pass.Open || pass.Failed || pass.Rejected || pass.Began < failing.At:
		case pass.toldOutcome():
			return Failing{}, false
		default:
			failing.Retry = max(failing.Retry, pass.Last)
		}
	}
	if streak != nil {
		failing.Error, failing.Passes = streak.Error, streak.Passes
	} else if n := len(outcomes.Errors); n > 0 {
		failing.Error = outcomes.Errors[n-1]
	}
	return failing, true
}
