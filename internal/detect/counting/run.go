package counting

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// keptStreaks is how many of a run's earlier streaks are remembered.
const keptStreaks = 4

// Run is passes in a row that failed, in any wording.
type Run struct {
	// All has every pass, and Close the latest ones that came at most [Options.MaxGap] apart.
	All   Tally      `cbor:"All"`
	Close Tally      `cbor:"Close"`
	Last  model.Time `cbor:"Last"`
	// Gap is the time between the last two passes, and GapBefore that between the two before.
	Gap       time.Duration `cbor:"Gap,omitempty"`
	GapBefore time.Duration `cbor:"GapBefore,omitempty"`
	// Earlier are the latest streaks that gave way to another wording, oldest first.
	Earlier []*Streak `cbor:"Earlier,omitempty"`
	// Reported tells that an incident was opened for the run.
	Reported bool `cbor:"Reported,omitempty"`
}

// Tally is a number of passes, and when the first of them failed.
type Tally struct {
	First  model.Time `cbor:"First"`
	Passes int64      `cbor:"Passes"`
}

// Restart forgets all but the run's latest pass.
func (r *Run) Restart() {
	*r = Run{All: Tally{r.Last, 1}, Close: Tally{r.Last, 1}, Last: r.Last}
}

// extendRun takes the first failure of a pass.
func (t *Tracker) extendRun(at model.Time) {
	if old := t.Outcomes.Streak; t.Outcomes.Run == nil && old != nil { // v0.1.0 stored no run.
		t.Outcomes.Run = &Run{All: Tally{old.First, old.Passes}, Close: Tally{old.First, old.Passes}, Last: old.Last}
	}
	run := t.Outcomes.Run
	if run == nil || at.Sub(run.Last) > max(t.options.MaxGap, t.options.MaxSlowGap) {
		t.Outcomes.Run = &Run{Last: at}
		t.Outcomes.Run.Restart()
		return
	}
	run.Last, run.Gap, run.GapBefore = at, at.Sub(run.Last), run.Gap
	if run.Gap > t.options.MaxGap {
		run.Close = Tally{First: at}
	}
	run.All.Passes++
	run.Close.Passes++
}

// remember keeps a streak that another is about to replace, if it was part of the run.
func (r *Run) remember(streak *Streak) {
	if r != nil && streak != nil && streak.Last >= r.All.First {
		r.Earlier = append(slices.Clone(r.Earlier[max(0, len(r.Earlier)-keptStreaks+1):]), streak)
	}
}

// Streaks returns the latest streaks of the run that a failed pass belongs to, oldest first.
func (o *Outcomes) Streaks(pass *Pass) []*Streak {
	return slices.DeleteFunc(append(slices.Clone(o.Run.Earlier), o.Streak, pass.NewStreak), func(s *Streak) bool {
		return s == nil || s.Last < o.Run.All.First
	})
}
