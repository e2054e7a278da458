package detect

import (
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// storySlack is how far an effect may begin before, or outlast, its cause.
	storySlack = 5 * time.Minute
	// With fewer conflicts than one in this many passes, the loop came first.
	passesPerConflict = 10
)

// toldBy returns the episode whose story e is part of, or nil if e is its own.
func (o *object) toldBy(e *episode) *episode {
	for _, other := range o.Episodes {
		if other.Type == model.TypeConflict && e.Type == model.TypeHotLoop && e.within(other) && o.isFight(other, e) {
			return other
		}
	}
	return nil
}

// isSideEffect reports whether a conflict episode is only a loop tripping over its own writes.
func (o *object) isSideEffect(conflict *episode) bool {
	for _, loop := range o.Episodes {
		if loop.Type == model.TypeHotLoop && conflict.within(loop) && !o.isFight(conflict, loop) {
			return true
		}
	}
	return false
}

// isFight reports whether the conflicts explain the loop that goes with them.
func (o *object) isFight(conflict, loop *episode) bool {
	if conflict.Highest < model.SeverityWarning || contended(o.identity.Type) {
		return false
	}
	cause, _ := conflict.conflictCause()
	return cause == model.CauseCompetingWriter || cause == model.CauseDuplicateReplica ||
		conflict.Count*passesPerConflict >= loop.Count
}

func (e *episode) within(other *episode) bool {
	return e.overlaps(other) && e.First >= other.First.Add(-storySlack) && e.Last <= other.Last.Add(storySlack)
}

// severities returns the highest and the current severity of the story that e tells.
func (o *object) severities(e *episode) (highest, current model.Severity) {
	highest, current = e.Highest, e.Current
	if e.Type == model.TypeConflict && (contended(o.identity.Type) || o.isSideEffect(e)) {
		return model.SeverityInfo, min(current, model.SeverityInfo)
	}
	for _, part := range o.Episodes {
		if o.toldBy(part) == e {
			highest = max(highest, part.Highest)
			if !e.Closed {
				current = max(current, part.Current)
			}
		}
	}
	return highest, current
}
