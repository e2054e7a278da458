package detect

import (
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// storySlack is how far an effect may begin before, or outlast, its cause.
	storySlack = 5 * time.Minute
	// With fewer conflicts than one in this many passes, the loop came first.
	passesPerConflict, passesPerChildConflict = 10, 4
)

// canTell reports whether either of two episodes' types may be part of the other's story.
func canTell(a, b *episode) bool {
	return tells(a.Type, b.Type) || tells(b.Type, a.Type)
}

func tells(whole, part model.IncidentType) bool {
	switch part {
	case model.TypeHotLoop:
		return whole == model.TypeConflict || whole == model.TypeErrorLoop
	case model.TypeErrorLoop:
		return whole == model.TypeStalled
	default:
		return false
	}
}

// toldBy returns the episode whose story e is part of, or nil if e is its own.
func (o *object) toldBy(e *episode) *episode {
	for _, other := range o.Episodes {
		if other.Opens == 0 && tells(other.Type, e.Type) && o.explains(other, e) {
			return other
		}
	}
	return nil
}

func (o *object) explains(whole, part *episode) bool {
	switch whole.Type {
	case model.TypeConflict:
		return part.within(whole) && o.isFight(whole, part)
	case model.TypeErrorLoop:
		// The passes are retries with no back-off.
		return part.within(whole) && whole.Count*2 >= part.Count
	default:
		// The failures led up to the stall, or go on in it.
		return part.overlaps(whole) && !part.ErrorLoop.Panic && (!whole.Closed || part.Closed)
	}
}

// toldByChild reports whether a loop is the retries of a write to a child, whose conflict
// incident has them in such numbers that it is a warning.
func (o *object) toldByChild(loop *episode) bool {
	if loop.Type != model.TypeHotLoop {
		return false
	}
	rejections := loop.HotLoop.ChildRejections
	return rejections >= int64(o.rules.thresholds(loop.Actor.Controller).Conflict.Burst) && rejections*passesPerChildConflict >= loop.Count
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
	switch conflict.conflictCause().cause {
	case model.CauseCompetingWriter, model.CauseDuplicateReplica:
		return true
	case model.CauseStaleCache:
		return false
	default:
		return conflict.Count*passesPerConflict >= loop.Count
	}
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
