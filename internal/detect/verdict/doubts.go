package verdict

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// DoubtLasts is how long an incident whose end was not seen keeps the verdict from being OK.
const DoubtLasts = time.Hour

const (
	// maxNamed is how many objects or sources one kind of doubt names.
	maxNamed = 3
	// maxQuote is how many bytes of an error are quoted.
	maxQuote = 160
	// auditKeepsUp is how far an audit log may trail an operator's log and still cover it.
	auditKeepsUp = 10 * time.Minute
)

// cutOff tells of the warnings that ended only because their source fell silent.
func (f Facts) cutOff() []string {
	incidents := keep(f.Incidents, func(i model.Incident) bool {
		return i.Severity > model.SeverityInfo && i.Ending == model.EndedSilent &&
			(rules.Of(i.Type).RecoversByQuiet || f.heardUntil(i.Object.Cluster, i.Operator, i.LastSeen) < i.EndedAt) && f.clock(i.Object.Cluster) < i.EndedAt.Add(DoubtLasts)
	})
	slices.SortFunc(incidents, model.ByHarm)
	return name(f, incidents, "the same goes for %s", "more incident", func(i model.Incident) string {
		return fmt.Sprintf("the source fell silent during the %s on %s, which may still be going on", rules.Of(i.Type).Noun, i.Object)
	})
}

// failing tells of the objects whose last pass failed, unless an incident says more.
func (f Facts) failing() []string {
	explainedUntil := map[model.ID]model.Time{}
	for _, i := range f.Incidents {
		if i.CurrentSeverity > model.SeverityInfo {
			explainedUntil[i.ObjectID] = math.MaxInt64
		} else if i.Severity > model.SeverityInfo && i.Ending == model.EndedRecovered {
			explainedUntil[i.ObjectID] = max(explainedUntil[i.ObjectID], i.LastSeen)
		}
	}
	objects := keep(f.Objects, func(o model.ObjectSummary) bool {
		failure := o.LastFailure
		return failure != nil && explainedUntil[o.ID] < failure.At && f.heardUntil(o.Cluster, o.Operator, failure.At) < failure.Until
	})
	slices.SortFunc(objects, func(a, b model.ObjectSummary) int {
		return cmp.Or(cmp.Compare(b.LastFailure.Passes, a.LastFailure.Passes), cmp.Compare(a.ID, b.ID))
	})
	return f.nameFailures(objects)
}

func describeFailure(o model.ObjectSummary) string {
	failure, passes := o.LastFailure, "pass"
	if failure.Passes > 1 {
		passes = format.Plural(failure.Passes, "pass")
	}
	text := fmt.Sprintf("the last %s on %s failed%s", passes, o.Object, withError(failure.Error))
	if failure.TooFew {
		text += ". That is too few to call a loop"
	}
	return text
}

// Unproved reports whether an incident is a conflict at info with no sign of what followed.
// Where races are by design, as for a Lease, the loser is not expected to retry.
func Unproved(i model.Incident) bool {
	return i.Type == rules.TypeConflict && i.Severity == model.SeverityInfo &&
		!i.Retried && !i.ElectionLock && i.Ending != model.EndedRecovered && !kube.IsContended(i.Object.Type)
}

// unretried tells of the recent conflicts that are not proved harmless.
func (f Facts) unretried() []string {
	incidents := keep(f.Incidents, func(i model.Incident) bool {
		return Unproved(i) && f.heardUntil(i.Object.Cluster, i.Operator, i.LastSeen) < i.LastSeen.Add(DoubtLasts)
	})
	slices.SortFunc(incidents, model.ByHarm)
	return name(f, incidents, "no retry was seen after %s", "more conflict", func(i model.Incident) string {
		return fmt.Sprintf("a write to %s was rejected and no retry was seen to succeed, so it is not proved harmless", i.Object)
	})
}

var gapReasons = map[coverage.GapKind]string{
	coverage.NoPasses:         "no clean pass is logged",
	coverage.Sampled:          "sampling dropped lines",
	coverage.NoTimes:          "lines have no times",
	coverage.PartlyUnderstood: "many lines are in no known format",
}

// gaps tells of the files and the operators' logs that could hide a fault.
func (f Facts) gaps() (clauses []string) {
	if len(f.Incomplete) > 0 {
		clauses = append(clauses, "not read to the end: "+format.List(f.Incomplete, maxNamed))
	}
	if len(f.Damaged) > 0 {
		clauses = append(clauses, "many records could not be read: "+format.List(f.Damaged, maxNamed))
	}
	var names []string
	for _, source := range f.Sources {
		at := slices.IndexFunc(source.Gaps, func(gap coverage.Gap) bool {
			return gap.Kind != coverage.Wrapped && (gap.Kind != coverage.NoPasses || !f.audited(source))
		})
		if source.Operator && at >= 0 && !f.isAnotherProgram(source) {
			names = append(names, fmt.Sprintf("%s (%s)", source.Name, cmp.Or(gapReasons[source.Gaps[at].Kind], string(source.Gaps[at].Kind))))
		}
	}
	if len(names) > 0 {
		clauses = append(clauses, "not in full view: "+format.List(names, maxNamed))
	}
	return clauses
}

// isAnotherProgram reports whether a source is most likely another program, beside the cluster's operators.
func (f Facts) isAnotherProgram(log coverage.Source) bool {
	return log.Doubtful && slices.ContainsFunc(f.Sources, func(s coverage.Source) bool {
		return s.Kind == coverage.Log && s.Cluster == log.Cluster && s.Operator && !s.Doubtful
	})
}

// audited reports whether an audit log shows the loops that an operator's log would hide.
func (f Facts) audited(log coverage.Source) bool {
	return slices.ContainsFunc(f.Sources, func(s coverage.Source) bool {
		return s.Kind == coverage.Audit && s.Cluster == log.Cluster && log.LastLine.Sub(s.LastLine) < auditKeepsUp
	})
}

// heardUntil is the last line of the source that told of something at a time. If the operator's
// name does not tell which source that was, it takes the first to have stopped since.
func (f Facts) heardUntil(cluster string, operator model.OrNull, at model.Time) model.Time {
	var named, others model.Time
	for i := range f.Sources {
		switch s := &f.Sources[i]; {
		case !s.Operator || s.Cluster != cluster || s.LastLine < at:
		case s.Name == string(operator):
			named = model.Sooner(named, s.LastLine)
		default:
			others = model.Sooner(others, s.LastLine)
		}
	}
	return min(cmp.Or(named, others, at), max(f.Now, at))
}

// clock is the time of a cluster's latest line. By it, a recording is as fresh as when it was made.
func (f Facts) clock(cluster string) (latest model.Time) {
	for i := range f.Sources {
		if s := &f.Sources[i]; s.Cluster == cluster {
			latest = max(latest, s.LastLine)
		}
	}
	return min(latest, f.Now)
}

func keep[T any](all []T, wanted func(T) bool) (kept []T) {
	for _, item := range all {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// name describes the first few items, and counts the rest.
func name[T any](f Facts, items []T, restLayout, restNoun string, describe func(T) string) (clauses []string) {
	for _, item := range items[:min(len(items), maxNamed)] {
		clauses = append(clauses, describe(item))
	}
	if rest := len(items) - maxNamed; rest > 0 {
		count := format.Plural(rest, restNoun)
		if f.Clipped {
			count = "at least " + count
		}
		clauses = append(clauses, fmt.Sprintf(restLayout, count))
	}
	return clauses
}
