package detect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
)

// hotLoopCause tells what wakes the loop. It returns the child that is rewritten, if that is the cause.
func (o *object) hotLoopCause(e *episode, around ClusterLookup) (diagnosis, *model.ObjectSummary) {
	h := e.HotLoop
	writers := h.Writes.main()
	if len(writers) > 0 && keepsPace(e, h.Writes.writes(), h.WritesFirst, h.WritesLast) {
		alone := !slices.ContainsFunc(writers, func(t writerTally) bool { return kinshipOf(t.Writer, writers[0].Writer) == kinOther })
		if alone && e.kinshipWith(writers[0].Writer) != kinOther {
			return diagnosis{model.CauseSelfTriggered, basisAudit, h.Writes.names()}, nil
		}
		return diagnosis{model.CauseCompetingWriter, basisAudit, h.Writes.names()}, nil
	}
	if e.Flip != nil {
		return diagnosis{model.CauseCompetingWriter, basisFlip, e.Flip.Managers[:]}, nil
	}
	if child := o.rewrittenChild(e, around); child != nil {
		return diagnosis{model.CauseSelfTriggered, basisChild, []string{child.ClusterFacts.Burst.Writer.User}}, child
	}
	return diagnosis{cause: model.CauseUnknown}, nil
}

// keepsPace reports whether writes over a span came at least every other pass of a loop.
func keepsPace(loop *episode, writes int64, first, last model.Time) bool {
	if writes < minBurst || last <= first || first > loop.Last || last < loop.First {
		return false
	}
	return 2*float64(writes)/last.Sub(first).Seconds() >= float64(loop.Count)/max(1, loop.Last.Sub(loop.First).Seconds())
}

// rewrittenChild finds an object that the loop's operator rewrites in step with the loop.
// Audit events do not say who owns an object, so its name and timing must.
func (o *object) rewrittenChild(e *episode, around ClusterLookup) *model.ObjectSummary {
	var best *model.ObjectSummary
	bestRank := 0
	for _, other := range around.Rewritten() {
		burst, kin := other.ClusterFacts.Burst, e.kinshipWith(other.ClusterFacts.Burst.Writer)
		near := o.identity.Namespace.Value == "" || other.Namespace == o.identity.Namespace
		if other.ID == objectID(o.identity) || !near || kin == kinOther || !keepsPace(e, burst.Writes, burst.First, burst.Last) {
			continue
		}
		rank := 0
		if strings.Contains(other.Name, o.identity.Name) {
			rank = 2
		} else if other.Reconciles == 0 && (kin == kinSelf || burst.First.Sub(e.First).Abs() <= runPause) {
			rank = 1
		}
		if rank > 0 && (best == nil || cmp.Or(cmp.Compare(rank, bestRank), cmp.Compare(best.ID, other.ID)) > 0) {
			best, bestRank = &other, rank
		}
	}
	return best
}
