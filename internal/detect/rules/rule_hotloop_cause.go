package rules

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Many operators write status in every pass, so writes that keep pace with the passes prove
// nothing. What tells the causes apart is whether the controller ever waits.

const (
	// atOnce is the longest that a write takes to wake its controller through a watch.
	atOnce = 250 * time.Millisecond
	// idleGap is the shortest time between two writes in which the controller may have waited.
	idleGap = 500 * time.Millisecond
	// minTimed is how many passes must have been timed to tell a cause from them.
	minTimed = 10
)

// passTiming is how the passes of a loop began. Only those with a start line are timed: any
// other first line may come late in its pass.
type passTiming struct {
	Starts int64 `cbor:"Starts"`
	// Woken counts the starts that came at once after a write to the object.
	Woken int64 `cbor:"Woken,omitempty"`
	// Pause is the latest time from one pass's end line to the next one's start. Steady counts
	// the pauses that were within half of the one before, and Waited adds those up.
	Pause  time.Duration `cbor:"Pause"`
	Steady int64         `cbor:"Steady,omitempty"`
	Waited time.Duration `cbor:"Waited,omitempty"`
}

func (t *passTiming) add(line *model.Observation, lastEnd model.Time, audit *auditedWrites) {
	if action := line.Signature.Action; action != model.ActionStart && action != model.ActionMaybeStart {
		return
	}
	t.Starts++
	if audit != nil && line.Signature.Precision == model.PrecisionFraction && line.Time.Sub(audit.last().Time) <= atOnce {
		t.Woken++
	}
	if lastEnd == 0 {
		return
	}
	pause := line.Time.Sub(lastEnd)
	if 2*(pause-t.Pause).Abs() <= t.Pause {
		t.Steady, t.Waited = t.Steady+1, t.Waited+pause
	}
	t.Pause = pause
}

// steadyPause returns the usual time from one pass's end to the next one's start. It is zero
// unless that is a real wait, and two passes in three keep to it.
func (t *passTiming) steadyPause() time.Duration {
	if t.Steady < minTimed || t.Steady*3 < t.Starts*2 || t.Waited < time.Duration(t.Steady)*atOnce {
		return 0
	}
	return (t.Waited / time.Duration(t.Steady)).Round(100 * time.Millisecond)
}

// writeGaps adds up the time between writes, and the part of it in gaps of idleGap or more.
type writeGaps struct {
	Total time.Duration `cbor:"Total"`
	Idle  time.Duration `cbor:"Idle"`
}

func (g *writeGaps) add(gap time.Duration) {
	if g.Total += gap; gap >= idleGap {
		g.Idle += gap
	}
}

// wokenByWrites reports whether each pass follows a write at once. That shows in the start
// lines, or in writes that leave no time to wait.
func (s *hotLoopState) wokenByWrites() bool {
	if s.Timing.Starts >= minTimed && s.Timing.Woken*5 >= s.Timing.Starts*4 {
		return true
	}
	return s.Gaps.Idle*4 < s.Gaps.Total
}

// diagnoseHotLoop sets the cause and the writers. It returns the child whose rewrites wake the loop, or nil.
func diagnoseHotLoop(r report) (child *model.ObjectSummary) {
	loop, state := r.candidate, r.candidate.HotLoop
	writers := state.Writes.main()
	ownWrites := len(writers) > 0 && keepsPace(loop, state.Writes.writes(), state.WritesFirst, state.WritesLast)
	if ownWrites {
		r.Writers = state.Writes.names()
	}
	othersWrite := slices.ContainsFunc(writers, func(w writerCount) bool {
		return relationOf(w.Writer, writers[0].Writer) == otherWriter || loop.relationTo(writers[0].Writer) == otherWriter
	})
	fight := slices.IndexFunc(r.object.Candidates, func(c *candidate) bool { return c.Type == TypeFight && r.object.suppressedBy(c) == loop })
	switch {
	case ownWrites && othersWrite:
		r.Cause = CauseCompetingWriter
	case loop.Flip != nil:
		r.Cause, r.Writers = CauseCompetingWriter, slices.Clone(loop.Flip.Managers[:])
	case fight >= 0:
		sides := r.object.Candidates[fight].sides()
		r.Cause, r.Writers = CauseCompetingWriter, slices.Compact([]string{sides[0].User, sides[1].User})
	case state.Timing.steadyPause() > 0:
		r.Cause = CauseShortInterval
	case ownWrites:
		if state.wokenByWrites() && !othersWriteAChild(r, writers[0].Writer) {
			r.Cause = CauseSelfTriggered
		}
	case loop.Churn != nil:
		r.Writers = slices.Clone(loop.Churn.Managers)
		if leavesNoTimeToWait(loop.Churn.Count, loop.Churn.First, loop.Churn.Last) && !slices.ContainsFunc(loop.Managers, func(m string) bool { return m != r.Writers[0] }) {
			r.Cause = CauseSelfTriggered
		}
	default:
		if child = cmp.Or(rewrittenChild(r), wakingChild(r)); child != nil {
			r.Cause, r.Writers = CauseSelfTriggered, []string{child.ClusterFacts.Burst.Writer.User}
		}
	}
	return child
}

func leavesNoTimeToWait(writes int64, first, last model.Time) bool {
	return last.Sub(first) < time.Duration(writes)*idleGap
}

// keepsPace reports whether writes over a span came at least every other pass of a loop.
func keepsPace(loop *candidate, writes int64, first, last model.Time) bool {
	if writes < minBurst || last <= first || first > loop.Last || last < loop.First {
		return false
	}
	return 2*float64(writes)/last.Sub(first).Seconds() >= float64(loop.Count)/max(1, loop.Last.Sub(loop.First).Seconds())
}

// burstsInStep returns the other objects near the loop's that are written at its pace.
func burstsInStep(r report) (objects []model.ObjectSummary) {
	for _, other := range r.lookup.Rewritten() {
		burst := other.ClusterFacts.Burst
		if burst != nil && other.ID != r.ObjectID && mayOwn(r.Object, other.Object) && keepsPace(r.candidate, burst.Writes, burst.First, burst.Last) {
			objects = append(objects, other)
		}
	}
	return objects
}

// othersWriteAChild reports whether someone else keeps writing an object that is named after the loop's.
func othersWriteAChild(r report, own model.Writer) bool {
	return slices.ContainsFunc(burstsInStep(r), func(other model.ObjectSummary) bool {
		return strings.Contains(other.Name, r.Object.Name) && (other.ClusterFacts.Fight != nil || relationOf(own, other.ClusterFacts.Burst.Writer) == otherWriter)
	})
}

// rewrittenChild finds an object that the loop's operator alone rewrites, with no time to wait.
// Audit events do not say who owns an object, so this goes by its name and its timing.
func rewrittenChild(r report) (best *model.ObjectSummary) {
	loop, bestRank := r.candidate, 0
	for _, other := range burstsInStep(r) {
		burst := other.ClusterFacts.Burst
		writer := loop.relationTo(burst.Writer)
		if writer == otherWriter || other.ClusterFacts.Fight != nil || !leavesNoTimeToWait(burst.Writes, burst.First, burst.Last) {
			continue
		}
		rank := 0
		if strings.Contains(other.Name, r.Object.Name) {
			rank = 2
		} else if other.Reconciles == 0 && (writer == sameWriter || burst.First.Sub(loop.First).Abs() <= runPause) {
			rank = 1
		}
		if rank > 0 && (best == nil || cmp.Or(cmp.Compare(rank, bestRank), cmp.Compare(best.ID, other.ID)) > 0) {
			best, bestRank = &other, rank
		}
	}
	return best
}
