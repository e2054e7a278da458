package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/explain"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// A hot loop is an object that is reconciled far more often than polling would.
const (
	TypeHotLoop model.IncidentType = "hot-loop"

	CauseSelfTriggered model.Cause = "self-triggered"
)

var hotLoopRule = Rule{
	Type: TypeHotLoop, Noun: "hot loop", Unit: "pass",
	Causes: []model.Cause{CauseSelfTriggered, CauseCompetingWriter},
	hooks:  hotLoopHooks{},
}

// HotLoopThresholds tell a loop from polling and from a burst of real changes.
type HotLoopThresholds struct {
	// A warning is passes that use up Allowance, which refills at PerMinute, and have
	// run above that rate for For.
	Allowance int           `yaml:"allowance"`
	PerMinute float64       `yaml:"per_minute"`
	For       time.Duration `yaml:"for"`
	// Quiet is how long below the rate ends the incident.
	Quiet    time.Duration `yaml:"quiet"`
	Critical Load          `yaml:"critical"`
}

const (
	// Bursts with pauses between them are a loop too, but must last three times as long as a steady one.
	burstsForFactor = 3
	// newImagePasses is how many passes a new image must run in a loop to be blamed for it.
	// Even the image that fixes a loop starts with the allowance used up.
	newImagePasses = 20
	// If at least one pass in four loses a write to a child, the loop is taken for retries of that write.
	passesPerChildConflict = 4
)

// allowance is a token bucket over one controller's passes.
type allowance struct {
	// Used is how much of the allowance is gone, as of Last.
	Used float64    `cbor:"Used"`
	Last model.Time `cbor:"Last"`
	// Full is when the bucket was last full. Resumed is the first pass after the latest pause.
	Full    model.Time `cbor:"Full"`
	Resumed model.Time `cbor:"Steady"`
	// Passes are those since Full that no incident has counted yet.
	Passes int64     `cbor:"Passes"`
	Load   loadMeter `cbor:"Load"`
	// Sample is the latest raw line, so that a loop has evidence as it opens.
	Sample *model.Evidence `cbor:"Sample,omitempty"`
}

// spend takes one pass from the allowance, and reports whether there was none to take.
func (a *allowance) spend(at model.Time, limits *HotLoopThresholds) (exhausted bool) {
	pause := at.Sub(a.Last)
	if a.Used -= pause.Minutes() * limits.PerMinute; a.Used <= 0 {
		a.Used, a.Full, a.Resumed, a.Passes = 0, at, at, 0
	} else if pause > max(runPause, time.Duration(2*float64(time.Minute)/limits.PerMinute)) {
		a.Resumed = at
	}
	a.Last = at
	a.Passes++
	exhausted = a.Used+1 > float64(limits.Allowance)
	a.Used = min(a.Used+1, float64(limits.Allowance))
	return exhausted
}

func (a *allowance) sustained(limits *HotLoopThresholds) bool {
	return a.Last.Sub(a.Resumed) >= limits.For || a.Last.Sub(a.Full) >= burstsForFactor*limits.For
}

type hotLoopState struct {
	// LastCritical is the latest pass at a critical load, by any controller.
	LastCritical model.Time `cbor:"Critical"`
	// Writes are those to the object that the audit log shows between the two times.
	Writes      writerCounts `cbor:"Writes,omitempty"`
	WritesFirst model.Time   `cbor:"WritesFirst,omitempty"`
	WritesLast  model.Time   `cbor:"WritesLast,omitempty"`
	// NewImage has run NewImagePasses in the loop, and is not yet blamed for it.
	NewImage       string `cbor:"Newcomer,omitempty"`
	NewImagePasses int    `cbor:"NewcomerPasses,omitempty"`
	// ChildRejections counts the passes whose write to another object was rejected.
	ChildRejections int64 `cbor:"ChildRejections,omitempty"`
}

// newHotLoopState starts from the writes that led up to the loop.
func newHotLoopState(audit *auditedWrites, at model.Time) *hotLoopState {
	if audit == nil || at.Sub(audit.last().Time) > runPause {
		return &hotLoopState{WritesFirst: at}
	}
	return &hotLoopState{Writes: slices.Clone(audit.Run), WritesFirst: audit.RunFirst, WritesLast: audit.last().Time}
}

type hotLoopHooks struct{ noHooks }

func (hotLoopHooks) setDefaults(t *Thresholds) {
	t.HotLoop = HotLoopThresholds{
		Allowance: 50, PerMinute: 30, For: time.Minute, Quiet: 2 * time.Minute,
		Critical: Load{PerMinute: 300, For: 10 * time.Minute},
	}
}

func (hotLoopHooks) requirements(t *Thresholds) []requirement {
	return []requirement{
		positive("hot_loop.allowance", t.HotLoop.Allowance),
		positive("hot_loop.per_minute", t.HotLoop.PerMinute),
		positive("hot_loop.for", t.HotLoop.For),
		positive("hot_loop.quiet", t.HotLoop.Quiet),
		positive("hot_loop.critical.per_minute", t.HotLoop.Critical.PerMinute),
		positive("hot_loop.critical.for", t.HotLoop.Critical.For),
	}
}

// onPass gives each controller its own allowance. But an object has one loop, however many
// controllers it keeps busy.
func (hotLoopHooks) onPass(c *Controller, line *model.Observation, _ bool) {
	if c.ignored || line.Signature.Precision == model.PrecisionNone {
		return
	}
	at, limits := line.Time, &c.thresholds.HotLoop
	exhausted := c.Allowance.spend(at, limits)
	critical := c.Allowance.Load.add(at, limits.Critical)
	loop := c.object.ongoing(TypeHotLoop)
	if !exhausted {
		if loop != nil && loop.Controller == c.ID {
			loop.Recovered = true
		}
		return
	}
	if loop == nil {
		if !c.Allowance.sustained(limits) {
			return
		}
		loop = c.open(TypeHotLoop, c.Allowance.Full)
		loop.HotLoop = newHotLoopState(c.object.Audit, at)
		if c.Allowance.Sample != nil {
			loop.Evidence = append(loop.Evidence, *c.Allowance.Sample)
		}
	}
	if loop.Guessed {
		loop.confirmController(c.ID, line.Source)
		loop.Count = 0 // It counted a field's changes so far, and counts passes from now on.
	}
	loop.Count += c.Allowance.Passes
	c.Allowance.Passes, c.Allowance.Full = 0, at
	loop.Last, loop.EndsAt, loop.Recovered = at, max(loop.EndsAt, at.Add(limits.Quiet)), false
	blameImage(loop, line.Source.Image)
	if critical {
		loop.HotLoop.LastCritical = at
	}
	if loop.HotLoop.LastCritical != 0 && at.Sub(loop.HotLoop.LastCritical) < time.Minute {
		loop.setSeverity(model.SeverityCritical)
	} else {
		loop.setSeverity(model.SeverityWarning)
	}
}

func blameImage(loop *candidate, image string) {
	state := loop.HotLoop
	if slices.Contains(loop.Images, image) {
		return
	}
	if state.NewImage != image {
		state.NewImage, state.NewImagePasses = image, 0
	}
	if state.NewImagePasses++; len(loop.Images) == 0 || state.NewImagePasses >= newImagePasses {
		loop.addImage(image)
	}
}

// onLine keeps a raw line as evidence of a loop, or of one that may be about to open.
func (hotLoopHooks) onLine(c *Controller, line *model.Observation) {
	switch loop := c.object.ongoing(TypeHotLoop); {
	case loop != nil && !loop.Recovered && !c.ignored:
		loop.addLine(line)
	case c.Allowance.Used > 2:
		c.Allowance.Sample = new(line.Evidence())
	default:
		c.Allowance.Sample = nil
	}
}

func (hotLoopHooks) onRejectedPass(c *Controller, line *model.Observation) {
	target := *line.Detail.Rejected
	if loop := c.object.ongoing(TypeHotLoop); loop != nil && loop.Controller == c.ID && !c.object.is(target) && !kube.IsContended(target.Type) {
		loop.HotLoop.ChildRejections++
	}
}

func (hotLoopHooks) onWrite(o *Object, write *model.Observation) {
	if loop := o.ongoing(TypeHotLoop); loop != nil && !loop.Recovered {
		loop.HotLoop.Writes.add(write.Detail.Write, o.reached)
		loop.HotLoop.WritesLast = write.Time
	}
}

// onSnapshot applies the rule to a field that two managers keep flipping. Each flip is
// a pass of one of them, though neither may log it.
func (hotLoopHooks) onSnapshot(o *Object, snapshot *model.Observation) {
	flip, limits := o.Snapshot.Flip, &o.config.Thresholds.HotLoop
	if flip == nil || flip.Last <= o.LastFlip {
		return
	}
	o.LastFlip = flip.Last
	span := flip.Last.Sub(flip.First)
	if span < limits.For || float64(flip.Count) < float64(limits.Allowance)+span.Minutes()*limits.PerMinute {
		return
	}
	loop := o.ongoing(TypeHotLoop)
	if loop == nil {
		loop = o.openFromSnapshot(TypeHotLoop, flip.First, snapshot)
		loop.HotLoop = newHotLoopState(o.Audit, snapshot.Time)
		loop.addLine(snapshot)
	}
	if loop.Flip = flip; loop.Guessed {
		loop.Count = flip.Count
		loop.extend(flip.Last, limits.Quiet, model.SeverityWarning)
		if load := limits.Critical; span >= load.For && float64(flip.Count) >= span.Minutes()*float64(load.PerMinute) {
			loop.setSeverity(model.SeverityCritical)
		}
	}
}

// isReportedElsewhere is true for a loop that retries a write to a child, so often that the
// child has a conflict warning.
func (hotLoopHooks) isReportedElsewhere(o *Object, loop *candidate) bool {
	rejections, burst := loop.HotLoop.ChildRejections, o.config.thresholdsFor(loop.Controller.Controller).Conflict.Burst
	return rejections >= int64(burst) && rejections*passesPerChildConflict >= loop.Count
}

func (hotLoopHooks) explain(r report) {
	loop := r.candidate
	child := diagnoseHotLoop(r)
	r.finding.Provisional = r.Cause == CauseUnknown

	looped := fmt.Sprintf("%s reconciled %s%s", r.Object, format.Plural(loop.Count, "time"), r.Pace())
	if loop.Guessed {
		looped = fmt.Sprintf("%s changed %s%s", r.Object, format.Plural(loop.Count, "time"), r.Pace())
	} else {
		r.Observe("The log shows %s%s.", format.Plural(loop.Count, "pass"), r.Pace())
	}
	for _, w := range loop.HotLoop.Writes.main() {
		r.Observe("The audit log shows %s by %s, %s of them to status.", format.Plural(w.Writes, "write"), loop.HotLoop.Writes.label(w.Writer), format.Count(w.ToStatus))
	}
	r.observeFlip()

	switch {
	case child != nil:
		r.Related = &child.Object
		r.Observe("%s wrote %s %s in that time.", format.Writer(r.Writers[0]), child.Object, format.Plural(child.ClusterFacts.Burst.Writes, "time"))
		r.Infer("The writes keep pace with the passes, so each most likely wakes the next.")
		r.Summary = fmt.Sprintf("%s: each pass rewrites %s, which wakes the next.", looped, child.Object)
		r.Advice = "See what differs each time: " + explain.Kubectl("get", child.Object, "-o yaml --watch") + ". If the load hurts, pause the object or scale the operator down."
		r.Fix = "Write the child only when it differs, leaving out the server's defaults, and keep time stamps and random values out of it."
	case r.Cause == CauseSelfTriggered:
		r.Infer("The writes keep pace with the passes and nobody else writes, so each wakes the next.")
		r.Summary = looped + ": each pass writes the object, which wakes the next."
		r.Advice = "See what differs each time: " + r.kubectl("get", "-o yaml --watch") + ". If the load hurts, pause the object or scale the operator down."
		r.Fix = "Write only when something has changed, keep the current time and counters out of status, and filter the watch by generation."
	case r.Cause == CauseCompetingWriter:
		r.Summary = fmt.Sprintf("%s: %s.", looped, r.whoCompetes())
		r.Advice = "Decide which writer owns the object, and pause the other or take the object out of its scope."
		r.Fix = fixCompetingWriter
	default:
		r.Summary = looped + ", far more often than polling would."
		r.Advice = "See what changes between passes, on the object and its children: " + r.kubectl("get", "-o yaml --watch") + "."
		r.Fix = "Look for a write on every pass, a requeue with no delay, or a watch on something that churns."
		if r.object.Audit == nil {
			r.Need("The API server's audit log would show whether each pass writes the object or a child.")
		}
	}
}

// diagnoseHotLoop sets the cause and the writers. It returns the child that is rewritten, if that is the cause.
func diagnoseHotLoop(r report) (child *model.ObjectSummary) {
	loop, state := r.candidate, r.candidate.HotLoop
	if writers := state.Writes.main(); len(writers) > 0 && keepsPace(loop, state.Writes.writes(), state.WritesFirst, state.WritesLast) {
		r.Cause, r.Writers = CauseCompetingWriter, state.Writes.names()
		alone := !slices.ContainsFunc(writers, func(w writerCount) bool { return relationOf(w.Writer, writers[0].Writer) == otherWriter })
		if alone && loop.relationTo(writers[0].Writer) != otherWriter {
			r.Cause = CauseSelfTriggered
		}
	} else if loop.Flip != nil {
		r.Cause, r.Writers = CauseCompetingWriter, slices.Clone(loop.Flip.Managers[:])
	} else if child = rewrittenChild(r); child != nil {
		r.Cause, r.Writers = CauseSelfTriggered, []string{child.ClusterFacts.Burst.Writer.User}
	}
	return child
}

// keepsPace reports whether writes over a span came at least every other pass of a loop.
func keepsPace(loop *candidate, writes int64, first, last model.Time) bool {
	if writes < minBurst || last <= first || first > loop.Last || last < loop.First {
		return false
	}
	return 2*float64(writes)/last.Sub(first).Seconds() >= float64(loop.Count)/max(1, loop.Last.Sub(loop.First).Seconds())
}

// rewrittenChild finds an object that the loop's operator rewrites in step with the loop.
// Audit events do not say who owns an object, so this goes by its name and its timing.
func rewrittenChild(r report) (best *model.ObjectSummary) {
	loop, bestRank := r.candidate, 0
	for _, other := range r.lookup.Rewritten() {
		burst := other.ClusterFacts.Burst
		writer := loop.relationTo(burst.Writer)
		sameNamespace := r.Object.Namespace.Value == "" || other.Namespace == r.Object.Namespace
		if other.ID == r.ObjectID || !sameNamespace || writer == otherWriter || !keepsPace(loop, burst.Writes, burst.First, burst.Last) {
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
