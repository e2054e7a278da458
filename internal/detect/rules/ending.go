package rules

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/explain"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

const (
	// stillLogging is how long an operator must have gone on logging after an incident's last
	// line to show that the trouble stopped, and not the log.
	stillLogging = 30 * time.Second
	// firstRound is how long a controller that has started takes to try each of its objects.
	firstRound = 2 * time.Minute
	// Evidence that arrives within liveWithin comes from a log that is being followed.
	liveWithin = 10 * time.Minute

	// What other keys show is looked up again at gaps that grow, within these bounds.
	soonestLookup, latestLookup = 500 * time.Millisecond, 5 * time.Minute
)

// moment is when an object is evaluated, and when its latest evidence reached the server.
// That is zero for a file.
type moment struct {
	now, arrived model.Time
}

// end tells whether and how a finding has ended. Only evidence makes it recovered.
func (o *Object) end(f *Finding, c *candidate, lookup ClusterLookup, at moment) {
	if started := o.cleanRestart(c, lookup, at); started != 0 {
		f.State, f.Ending, f.CurrentSeverity = model.StateResolved, model.EndedRecovered, model.SeverityNone
		f.EndedAt = min(c.EndsAt, started.Add(firstRound))
		f.Inferred = append(f.Inferred, "It has recovered: the controller started again"+explain.At(started)+
			", and logged no failure for it in the next "+format.Duration(firstRound)+".")
		return
	}
	if !c.Ended {
		return
	}
	f.State, f.Ending, f.EndedAt = model.StateResolved, model.EndedSilent, c.EndsAt
	absenceTells := !c.Untimed && !c.rule.IsState && !c.rule.needsSuccess && !c.isDowntime()
	if c.Recovered || absenceTells && lookup.LastLine(c.Workload).Sub(c.Last) >= max(stillLogging, c.rule.repeatsWithin) {
		f.Ending = model.EndedRecovered
	}
}

// mayEndOnRestart is false for a state that a snapshot shows, which only another can end.
func (o *Object) mayEndOnRestart(c *candidate) bool {
	return c.rule.endsOnRestart && !c.Recovered && !c.Untimed && !c.Guessed && (!c.rule.IsState || o.Snapshot == nil)
}

// cleanRestart returns when the controller's workers started again after the last failure and
// then ran for firstRound, or zero. A controller that starts reconciles all its objects.
func (o *Object) cleanRestart(c *candidate, lookup ClusterLookup, at moment) model.Time {
	if !o.mayEndOnRestart(c) || at.now.Sub(c.Last) < firstRound {
		return 0
	}
	milestones := lookup.Conduct(c.Workload).Milestones
	for i, start := range milestones {
		started := model.Time(start.At)
		if start.Exit || started <= c.Last || started > c.EndsAt || start.Controller != "" && start.Controller != c.Controller.Controller {
			continue
		}
		// A healthy operator may log nothing more, but the end of an old recording shows nothing.
		seenUntil := lookup.LastLine(c.Workload)
		if at.arrived == 0 || at.arrived.Sub(c.Last) < liveWithin {
			seenUntil = max(seenUntil, at.now)
		}
		cutShort := slices.ContainsFunc(milestones[i+1:], func(next model.Milestone) bool {
			after := model.Time(next.At).Sub(started)
			return after < firstRound && (next.Exit || start.Controller != "" && next.Controller == start.Controller)
		})
		if seenUntil.Sub(started) >= firstRound && !cutShort {
			return started
		}
	}
	return 0
}

// nextLookup returns when to ask again whether other keys' evidence has proved or ended a
// candidate, or zero. The stored state cannot tell, since it never depends on them.
func (o *Object) nextLookup(c *candidate, lookup ClusterLookup, at moment) model.Time {
	after := func(wait time.Duration) model.Time { return at.now.Add(min(max(wait, soonestLookup), latestLookup)) }
	switch waited := at.now.Sub(at.arrived); {
	case c.rule.hooks.isUnproven(o, c, lookup):
		if !c.Ended || waited < liveWithin {
			return after(waited)
		}
	case !c.Ended && o.mayEndOnRestart(c):
		if silence := at.now.Sub(c.Last); silence >= firstRound {
			return after(min(waited, silence/8))
		}
		return c.Last.Add(firstRound)
	}
	return 0
}
