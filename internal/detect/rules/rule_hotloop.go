package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/counting"
	"github.com/loopwatch/loopwatch/internal/detect/explain"
	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// A hot loop is an object that is reconciled, or written, far more often than polling would.
const (
	TypeHotLoop model.IncidentType = "hot-loop"

	CauseSelfTriggered model.Cause = "self-triggered"
	CauseShortInterval model.Cause = "short-interval"
)

var hotLoopRule = Rule{
	Type: TypeHotLoop, Noun: "hot loop", Unit: "pass", RecoversByQuiet: true,
	Causes:     []model.Cause{CauseSelfTriggered, CauseShortInterval, CauseCompetingWriter},
	suppresses: []model.IncidentType{TypeFight},
	hooks:      hotLoopHooks{},
}

// HotLoopThresholds tell a loop from polling and from a burst of real changes.
type HotLoopThresholds struct {
	// A warning is passes, or writes, that use up Allowance, which refills at PerMinute, and have
	// run above that rate for For.
	Allowance int           `yaml:"allowance"`
	PerMinute float64       `yaml:"per_minute"`
	For       time.Duration `yaml:"for"`
	// Burst of them within a minute are a warning at once.
	Burst int64 `yaml:"burst"`
	// Quiet is how long below the rate ends the incident.
	Quiet    time.Duration `yaml:"quiet"`
	Critical Load          `yaml:"critical"`
}

// twoIntervals is the time in which the allowance regains two passes.
func (t *HotLoopThresholds) twoIntervals() time.Duration {
	return time.Duration(2 * float64(time.Minute) / t.PerMinute)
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

// allowance is a token bucket over one controller's passes, or one writer's writes.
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
	// LastEnd is when the previous pass logged its end, or zero.
	LastEnd model.Time `cbor:"LastEnd,omitempty"`
	// Timing covers the passes since the bucket was last full, so that a loop has its cause as it opens.
	Timing passTiming `cbor:"Timing,omitzero"`
	// Sample is the latest raw line, so that a loop has evidence as it opens.
	Sample *model.Evidence `cbor:"Sample,omitempty"`
}

// spend takes one pass from the allowance, and reports whether there was none to take.
func (a *allowance) spend(at model.Time, limits *HotLoopThresholds) (exhausted bool) {
	pause := at.Sub(a.Last)
	if a.Used -= pause.Minutes() * limits.PerMinute; a.Used <= 0 {
		a.Used, a.Full, a.Resumed, a.Passes, a.Timing = 0, at, at, 0, passTiming{}
	} else if pause > max(runPause, limits.twoIntervals()) {
		a.Resumed = at
	}
	a.Last = at
	a.Passes++
	exhausted = a.Used+1 > float64(limits.Allowance)
	a.Used = min(a.Used+1, float64(limits.Allowance))
	return exhausted
}

func (a *allowance) sustained(limits *HotLoopThresholds) bool {
	return a.Last.Sub(a.Resumed) >= limits.For || a.Last.Sub(a.Full) >= burstsForFactor*limits.For ||
		a.Passes >= limits.Burst && a.Last.Sub(a.Full) <= time.Minute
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
	// Step is the hash of the message that is counted, in a log that shows no passes.
	Step uint64 `cbor:"Step,omitempty"`
	// Written counts the writes of those writers that used up their allowance.
	Written int64      `cbor:"Written,omitempty"`
	Gaps    writeGaps  `cbor:"Gaps"`
	Timing  passTiming `cbor:"Timing"`
}

func (s *hotLoopState) addWrite(write *model.Write, at model.Time, reached *limit.Set) {
	s.Writes.add(write, reached)
	if s.WritesLast != 0 {
		s.Gaps.add(at.Sub(s.WritesLast))
	}
	s.WritesLast = at
}

// newHotLoopState starts from the writes that led up to the loop.
func (o *Object) newHotLoopState(at model.Time) *hotLoopState {
	audit := o.Audit
	if audit == nil || at.Sub(audit.last().Time) > runPause {
		return &hotLoopState{WritesFirst: at}
	}
	state := &hotLoopState{Writes: slices.Clone(audit.Run), WritesFirst: audit.RunFirst, WritesLast: audit.last().Time}
	if index := slices.IndexFunc(o.WriteRates, func(r rate) bool { return r.Writer == audit.last().Writer }); index >= 0 {
		state.Gaps = o.WriteRates[index].Gaps
	}
	return state
}

type hotLoopHooks struct{ noHooks }

func (hotLoopHooks) setDefaults(t *Thresholds) {
	t.HotLoop = HotLoopThresholds{
		Allowance: 50, PerMinute: 30, For: time.Minute, Burst: 300, Quiet: 2 * time.Minute,
		Critical: Load{PerMinute: 300, For: 10 * time.Minute},
	}
}

func (hotLoopHooks) requirements(t *Thresholds) []requirement {
	return []requirement{
		positive("hot_loop.allowance", t.HotLoop.Allowance),
		positive("hot_loop.per_minute", t.HotLoop.PerMinute),
		positive("hot_loop.for", t.HotLoop.For),
		positive("hot_loop.burst", t.HotLoop.Burst),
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
	c.Allowance.Timing.add(line, c.Allowance.LastEnd, c.object.Audit)
	c.Allowance.LastEnd = 0
	if !exhausted {
		if loop != nil && loop.Controller == c.ID && !loop.Guessed {
			loop.Recovered = true
		}
		return
	}
	if loop == nil {
		if !c.Allowance.sustained(limits) || c.busyByDesign(line) {
			return
		}
		loop = c.open(TypeHotLoop, c.Allowance.Full)
		loop.HotLoop = c.object.newHotLoopState(at)
		if c.Allowance.Sample != nil {
			loop.Evidence = append(loop.Evidence, *c.Allowance.Sample)
		}
	}
	if loop.Guessed {
		loop.confirmController(c.ID, line.Source)
		loop.Count = 0 // It counted writes so far, and counts passes from now on.
	}
	loop.Count += c.Allowance.Passes
	c.Allowance.Passes, c.Allowance.Full = 0, at
	if loop.Controller == c.ID {
		loop.HotLoop.Timing = c.Allowance.Timing
	}
	blameImage(loop, c, line.Source)
	c.object.extendLoop(loop, at, critical, limits)
}

// busyByDesign reports whether a line is from Kubernetes' own controllers, which run for every change to a pod.
func (c *Controller) busyByDesign(line *model.Observation) bool {
	return kube.IsControllerManager(line.Source.Label()) || line.Detail != nil && kube.IsRoutineError(c.object.identity.Type, line.Detail.Error)
}

func (o *Object) extendLoop(loop *candidate, at model.Time, critical bool, limits *HotLoopThresholds) {
	loop.Last, loop.EndsAt, loop.Recovered = at, max(loop.EndsAt, at.Add(limits.Quiet)), false
	if o.Facts == nil {
		o.existedAt(at)
	}
	if o.Facts.Loop == nil {
		o.Facts.Loop = &model.Loop{}
	}
	*o.Facts.Loop = model.Loop{Operator: loop.Controller.Operator, First: loop.First, Last: at, Logged: !loop.Guessed, Changes: loop.Count}
	if writer := loop.watchedWriter(); writer != "" {
		o.Facts.Loop.Writer, o.Facts.Loop.Field = writer, loop.Churn.Field
	}
	if critical {
		loop.HotLoop.LastCritical = at
	}
	if loop.HotLoop.LastCritical != 0 && at.Sub(loop.HotLoop.LastCritical) < time.Minute {
		loop.setSeverity(model.SeverityCritical)
	} else {
		loop.setSeverity(model.SeverityWarning)
	}
}

// blameImage leaves out the image of another operator that loops on the same object.
func blameImage(loop *candidate, by *Controller, source *model.Source) {
	state, image := loop.HotLoop, source.Image
	if by.ID != loop.Controller && source.Workload() != loop.Workload || slices.Contains(loop.Images, image) {
		return
	}
	if state.NewImage != image {
		state.NewImage, state.NewImagePasses = image, 0
	}
	if state.NewImagePasses++; len(loop.Images) == 0 || state.NewImagePasses >= newImagePasses {
		loop.addImage(image)
	}
}

func (hotLoopHooks) onSuccess(c *Controller, pass *counting.Pass) {
	if pass.Ended {
		c.Allowance.LastEnd = pass.Last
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

// accountsFor takes a fight that the log shows as a loop.
func (hotLoopHooks) accountsFor(o *Object, loop, fight *candidate) bool {
	return !loop.Guessed && fight.within(loop) && o.suppressedBy(loop) == nil
}

// isReportedElsewhere is true for a loop that another object's incident accounts for. One such
// is the conflict warning of a child whose rejected write the loop keeps retrying.
func (hotLoopHooks) isReportedElsewhere(o *Object, loop *candidate, lookup ClusterLookup) bool {
	rejections, burst := loop.HotLoop.ChildRejections, o.config.thresholdsFor(loop.Controller.Controller).Conflict.Burst
	if rejections >= int64(burst) && rejections*passesPerChildConflict >= loop.Count {
		return true
	}
	var writers []model.Writer
	for _, w := range loop.HotLoop.Writes.main() {
		writers = append(writers, w.Writer)
	}
	return o.isEffectOfFight(loop, writers, lookup) || o.isEffectOfLoop(loop, writers, lookup) || o.followsOwnersLoop(loop, lookup)
}

func (hotLoopHooks) explain(r report) {
	loop := r.candidate
	child := diagnoseHotLoop(r)
	r.finding.Provisional = true
	r.endBySource()

	looped := fmt.Sprintf("%s reconciled %s%s", r.Object, format.Plural(loop.Count, "time"), r.Pace())
	switch {
	case loop.Guessed:
		looped = fmt.Sprintf("%s changed %s%s", r.Object, format.Plural(loop.Count, "time"), r.Pace())
	case loop.HotLoop.Step != 0:
		looped = fmt.Sprintf("One step for %s was logged %s%s", r.Object, format.Plural(loop.Count, "time"), r.Pace())
		r.Infer("The log shows no passes, so each of those lines most likely stands for one.")
	default:
		r.Observe("The log shows %s%s.", format.Plural(loop.Count, "pass"), r.Pace())
	}
	for _, w := range loop.HotLoop.Writes.main() {
		r.Observe("The audit log shows %s by %s, %s of them to status.", format.Plural(w.Writes, "write"), loop.HotLoop.Writes.label(w.Writer), format.Count(w.ToStatus))
	}
	r.observeField()
	r.observeChild()
	r.observeOwner()
	changing := "the object"
	if r.Field != "" {
		changing = string(r.Field)
	} else if loop.HotLoop.Writes.writes() >= minBurst {
		r.needField()
	}

	switch {
	case child != nil:
		r.Related = &child.Object
		r.Observe("%s wrote %s %s in that time.", format.Writer(r.Writers[0]), child.Object, format.Plural(child.ClusterFacts.Burst.Writes, "time"))
		r.Infer("The writes keep pace with the passes, so each most likely wakes the next.")
		r.Summary = fmt.Sprintf("%s: each pass rewrites %s, which wakes the next.", looped, child.Object)
		r.Advice = "See what differs each time: " + explain.Kubectl("get", child.Object, "-o yaml --watch") + ". If the load hurts, pause the object or scale the operator down."
		r.Fix = "Write the child only when it differs, leaving out the server's defaults, and keep time stamps and random values out of it."
	case r.Cause == CauseSelfTriggered:
		r.Infer("The controller never waits between its writes, and nobody else writes, so each most likely wakes it again.")
		r.Summary = fmt.Sprintf("%s: each pass writes %s, which wakes the next.", looped, changing)
		r.Advice = "See what differs each time: " + r.kubectl("get", "-o yaml --watch") + ". If the load hurts, pause the object or scale the operator down."
		r.Fix = "Write only when something has changed, keep the current time and counters out of status, and filter the watch by generation."
	case r.Cause == CauseShortInterval:
		pause := format.Duration(loop.HotLoop.Timing.steadyPause())
		r.Observe("Each pass starts about %s after the one before has ended.", pause)
		r.Infer("The pause is steady, so a timer most likely starts the passes.")
		r.Summary = fmt.Sprintf("%s: it is polled every %s.", looped, pause)
		r.Advice = "Look for an interval that is set too short: " + r.kubectl("get", "-o yaml") + ". If the spec has none, check the operator's flags."
		r.Fix = "Requeue after a longer time, and reject an interval that is too short."
	case r.Cause == CauseCompetingWriter:
		r.Summary = fmt.Sprintf("%s: %s.", looped, r.whoCompetes())
		r.Advice = "Decide which writer owns the object, and pause the other or take the object out of its scope."
		r.Fix = fixCompetingWriter
	default:
		if r.Summary = looped + ", far more often than polling would."; r.Field != "" {
			r.Summary = fmt.Sprintf("%s: %s keeps changing.", looped, r.Field)
		}
		r.Advice = "See what changes between passes, on the object and its children: " + r.kubectl("get", "-o yaml --watch") + "."
		r.Fix = "Look for a write on every pass, a requeue with no delay, or a watch on something that churns."
		if r.object.Audit == nil {
			r.Need("The API server's audit log would show whether each pass writes the object or a child.")
		}
	}
}
