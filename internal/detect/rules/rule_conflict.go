package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/explain"
	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// A conflict is writes that the API server rejects for a stale resourceVersion. A few are
// harmless and stay at info.
const (
	TypeConflict model.IncidentType = "conflict"

	CauseStaleCache       model.Cause = "stale-cache"
	CauseDuplicateReplica model.Cause = "duplicate-replica"
)

var conflictRule = Rule{
	Type: TypeConflict, Noun: "lasting conflict", Unit: "conflict",
	Causes:     []model.Cause{CauseStaleCache, CauseCompetingWriter, CauseDuplicateReplica},
	suppresses: []model.IncidentType{TypeHotLoop, TypeFight},
	hooks:      conflictHooks{},
}

// ConflictThresholds tell lasting conflicts from the races that every operator has.
type ConflictThresholds struct {
	// A warning is conflicts in Minutes of the minutes in Window, or Burst of them in Window.
	Window  time.Duration `yaml:"window"`
	Minutes int           `yaml:"minutes"`
	Burst   int           `yaml:"burst"`
	// Quiet is how long without a conflict ends the incident.
	Quiet    time.Duration `yaml:"quiet"`
	Critical Load          `yaml:"critical"`
}

const (
	// conflictSlot is the step by which the window moves.
	conflictSlot = 10 * time.Second
	// Conflicts explain a hot loop only if at least one pass in ten has one. Fewer are a side effect of the loop.
	passesPerConflict = 10
)

type conflictState struct {
	// Slots counts the conflicts in the window. They are numbered from the incident's start.
	Slots []slotCount `cbor:"Slots"`
	Load  loadMeter   `cbor:"Load"`
	// Parties are the controllers that logged a lost write, or a pass, during the incident.
	Parties []party `cbor:"Parties"`
	// Sides are the controllers that lost a write, by either log.
	Sides []side `cbor:"Sides,omitempty"`
	// Parent is the object being reconciled, where that is not the one that was written.
	Parent *model.Object `cbor:"Parent,omitempty"`
	// ElectionLock tells that leader election lost one of the writes.
	ElectionLock bool `cbor:"ElectionLock,omitempty"`
	// Audited are the writers that the audit log shows losing or winning.
	Audited writerCounts `cbor:"Audited,omitempty"`
	// These count the audited rejections by whose write won.
	LostToSelf    int64 `cbor:"ToSelf,omitempty"`
	LostToReplica int64 `cbor:"ToReplica,omitempty"`
	LostToOther   int64 `cbor:"ToOther,omitempty"`
}

type slotCount struct {
	_               struct{} `cbor:",toarray"`
	Slot, Conflicts int64
}

// party is what one controller logged during a conflict.
type party struct {
	Controller identity.ControllerID `cbor:"Actor"`
	// Pods are the latest two that it ran in.
	Pods   []string `cbor:"Pods"`
	Lost   int64    `cbor:"Lost"`
	Passes int64    `cbor:"Passes"`
	// Alternations counts the passes at which a pod took the object back from another.
	Alternations int64 `cbor:"Turns"`
}

func (s *conflictState) party(c *Controller, source *model.Source) *party {
	at := slices.IndexFunc(s.Parties, func(p party) bool { return p.Controller == c.ID })
	if at < 0 {
		if len(s.Parties) == maxWriters {
			c.object.reached.Add(limit.Writers)
			return &party{}
		}
		at, s.Parties = len(s.Parties), append(s.Parties, party{Controller: c.ID})
	}
	p := &s.Parties[at]
	if pod := source.Label(); !slices.Contains(p.Pods, pod) {
		p.Pods = append(p.Pods[max(0, len(p.Pods)-1):], pod)
	}
	return p
}

// losers are the writers that the audit log shows losing.
func (s *conflictState) losers() (losers []model.Writer) {
	for _, w := range s.Audited {
		if w.Lost > 0 {
			losers = append(losers, w.Writer)
		}
	}
	return losers
}

func allComponents(writers []model.Writer) bool {
	return !slices.ContainsFunc(writers, func(w model.Writer) bool { return !kube.IsComponent(w) })
}

// onlyComponentsLose goes by the audit log, or else by the pods that logged the lost writes.
func (s *conflictState) onlyComponentsLose() bool {
	if losers := s.losers(); len(losers) > 0 {
		return allComponents(losers)
	}
	return len(s.Parties) > 0 && !slices.ContainsFunc(s.Parties, func(p party) bool {
		return p.Lost > 0 && !slices.ContainsFunc(p.Pods, kube.IsControllerManager)
	})
}

func (s *conflictState) losesToItself() bool {
	others := s.LostToOther + s.LostToReplica
	return s.LostToSelf > 0 && others*otherWriterShare < s.LostToSelf+others && len(s.Parties) <= 1
}

// addToWindow adds a conflict in a slot. It returns the conflicts in the last width slots,
// and the number of minutes that had any.
func (s *conflictState) addToWindow(slot, width int64) (conflicts, minutes int) {
	const slotsPerMinute = int64(time.Minute / conflictSlot)
	s.Slots = slices.DeleteFunc(s.Slots, func(old slotCount) bool { return old.Slot <= slot-width })
	if n := len(s.Slots); n == 0 || s.Slots[n-1].Slot != slot {
		s.Slots = append(s.Slots, slotCount{Slot: slot})
	}
	s.Slots[len(s.Slots)-1].Conflicts++
	// The minute that the window has half left does not count.
	lastMinute := (slot - width) / slotsPerMinute
	if slot < width {
		lastMinute = -1
	}
	for _, count := range s.Slots {
		conflicts += int(count.Conflicts)
		if minute := count.Slot / slotsPerMinute; minute > lastMinute {
			minutes, lastMinute = minutes+1, minute
		}
	}
	return conflicts, minutes
}

type conflictHooks struct{ noHooks }

func (conflictHooks) setDefaults(t *Thresholds) {
	t.Conflict = ConflictThresholds{
		Window: 5 * time.Minute, Minutes: 4, Burst: 100, Quiet: 5 * time.Minute,
		Critical: Load{PerMinute: 60, For: 10 * time.Minute},
	}
}

func (conflictHooks) requirements(t *Thresholds) []requirement {
	c := t.Conflict
	return []requirement{
		// The upper bound limits the slots that are stored per object.
		{"conflict.window", "must be from 1m to 1h", c.Window >= time.Minute && c.Window <= time.Hour},
		{"conflict.minutes", "must be from 1 to the minutes in conflict.window", c.Minutes >= 1 && c.Minutes <= int(c.Window/time.Minute)},
		positive("conflict.burst", c.Burst),
		positive("conflict.quiet", c.Quiet),
		positive("conflict.critical.per_minute", c.Critical.PerMinute),
		positive("conflict.critical.for", c.Critical.For),
	}
}

func (conflictHooks) onConflict(c *Controller, line *model.Observation, echo, audited bool) {
	conflict := c.object.ongoing(TypeConflict)
	if conflict != nil {
		conflict.confirmController(c.ID, line.Source)
	}
	if c.ignored || conflict == nil && echo {
		return
	}
	if conflict == nil {
		conflict = c.openAt(TypeConflict, line)
		conflict.Conflict, conflict.Error = &conflictState{}, line.Detail.Error
	}
	conflict.addLine(line)
	conflict.noteLoss(c, line, echo)
	conflict.Conflict.ElectionLock = conflict.Conflict.ElectionLock || line.Detail.ElectionLock
	if c.ID == conflict.Controller && conflict.Site == "" {
		conflict.Site = line.Detail.Site
	}
	if parent := line.Detail.Parent; parent != nil && conflict.Conflict.Parent == nil && !c.object.is(*parent) {
		conflict.Conflict.Parent = parent
	}
	if echo {
		return
	}
	conflict.Conflict.party(c, line.Source).Lost++
	if !audited || conflict.Count == 0 {
		c.object.countConflict(conflict, line)
	}
}

func (conflictHooks) onRejection(c *Controller, write *model.Observation, logged bool) {
	conflict, rejected := c.object.ongoing(TypeConflict), write.Detail.Write
	if c.ignored || conflict == nil && logged {
		return
	}
	if conflict == nil {
		conflict = c.openAt(TypeConflict, write)
		conflict.Conflict, conflict.Error, conflict.Workload, conflict.Guessed = &conflictState{}, write.Detail.Error, rejected.Workload(), true
	}
	// Kubernetes' own controllers lose writes to every change of spec, and are seldom the ones to look at.
	if losers := conflict.Conflict.losers(); conflict.Guessed && len(losers) > 0 && allComponents(losers) && !kube.IsComponent(rejected.Writer) {
		conflict.Controller, conflict.Workload = c.ID, rejected.Workload()
	}
	state := conflict.Conflict
	state.Audited.of(rejected.Writer, c.object.reached).Lost++
	if !kube.IsComponent(rejected.Writer) {
		state.side(c.ID, rejected.Workload()).Audited++
	}
	if winner := c.object.winner(rejected, write.Time); winner != nil {
		switch relationOf(rejected.Writer, winner.Writer) {
		case sameWriter:
			state.LostToSelf++
		case otherReplica:
			state.LostToReplica++
			state.Audited.of(winner.Writer, c.object.reached).Won++
		default:
			state.LostToOther++
			state.Audited.of(winner.Writer, c.object.reached).Won++
		}
	}
	conflict.addEvidence(write)
	if !logged {
		c.object.countConflict(conflict, write)
	}
}

func (o *Object) countConflict(conflict *candidate, observation *model.Observation) {
	at, limits := observation.Time, &o.config.thresholdsFor(conflict.Controller.Controller).Conflict
	// A writer that loses only to itself, and gets through each time, does no harm until it does so very often.
	healing := conflict.Recovered && conflict.Conflict.losesToItself()
	conflict.Count++
	conflict.Recovered = false
	severity := model.SeverityInfo
	if observation.Signature.Precision == model.PrecisionNone {
		conflict.Untimed = true
	} else {
		conflicts, minutes := conflict.Conflict.addToWindow(int64(at.Sub(conflict.First)/conflictSlot), int64(limits.Window/conflictSlot))
		if healing {
			minutes = 0
		}
		// A warning holds until it has fallen to half its thresholds, so that it does not flap.
		holds := conflict.Current >= model.SeverityWarning && (2*minutes > limits.Minutes || 2*conflicts > limits.Burst)
		if conflict.Conflict.Load.add(at, limits.Critical) {
			severity = model.SeverityCritical
		} else if minutes >= limits.Minutes || conflicts >= limits.Burst || holds {
			severity = model.SeverityWarning
		}
	}
	conflict.extend(at, limits.Quiet, severity)
}

// onPass takes a loser's next pass as a recovery, until that is rejected too.
func (conflictHooks) onPass(c *Controller, line *model.Observation, alternated bool) {
	conflict := c.object.ongoing(TypeConflict)
	if c.ignored || conflict == nil {
		return
	}
	p := conflict.Conflict.party(c, line.Source)
	if p.Passes++; alternated {
		p.Alternations++
	}
	conflict.Recovered = conflict.Recovered || p.Lost > 0
}

// onWrite takes a loser's next successful write as a recovery.
func (conflictHooks) onWrite(o *Object, write *model.Observation) {
	hasLost := func(w writerCount) bool { return w.Writer == write.Detail.Write.Writer && w.Lost > 0 }
	if conflict := o.ongoing(TypeConflict); conflict != nil && slices.ContainsFunc(conflict.Conflict.Audited, hasLost) {
		conflict.Recovered = true
	}
}

func (conflictHooks) accountsFor(o *Object, conflict, effect *candidate) bool {
	if effect.Type == TypeFight {
		return effect.within(conflict) && o.isLostToOthers(conflict)
	}
	return effect.within(conflict) && o.conflictsCauseLoop(conflict, effect)
}

// isHarmless is true where races are by design, and where they are a side effect of a loop or a fight.
func (conflictHooks) isHarmless(o *Object, conflict *candidate) bool {
	return o.racesByDesign(conflict) || slices.ContainsFunc(o.Candidates, func(other *candidate) bool {
		return other.Type == TypeHotLoop && conflict.within(other) && !o.conflictsCauseLoop(conflict, other) ||
			other.Type == TypeFight && conflict.within(other) && !o.isLostToOthers(conflict)
	})
}

// racesByDesign is true for a contended type, for an election lock, and where only Kubernetes' own controllers lose.
func (o *Object) racesByDesign(conflict *candidate) bool {
	return kube.IsContended(o.identity.Type) || conflict.Conflict.ElectionLock || conflict.Conflict.onlyComponentsLose()
}

// isLostToOthers reports whether a conflict is a warning that names another writer or replica.
func (o *Object) isLostToOthers(conflict *candidate) bool {
	if conflict.Highest < model.SeverityWarning || o.racesByDesign(conflict) {
		return false
	}
	cause := diagnoseConflict(conflict).cause
	return cause == CauseCompetingWriter || cause == CauseDuplicateReplica
}

func (o *Object) conflictsCauseLoop(conflict, hotLoop *candidate) bool {
	unexplained := conflict.Highest >= model.SeverityWarning && !o.racesByDesign(conflict) && diagnoseConflict(conflict).cause == CauseUnknown
	return o.isLostToOthers(conflict) || unexplained && conflict.Count*passesPerConflict >= hotLoop.Count
}

func (conflictHooks) explain(r report) {
	conflict, d := r.candidate, diagnoseConflict(r.candidate)
	r.Cause, r.Writers, r.Retried = d.cause, append(r.Writers, d.writers...), conflict.Recovered
	if parent := conflict.Conflict.Parent; parent != nil {
		r.Related = &model.Object{Cluster: r.Object.Cluster, Type: parent.Type, Key: parent.Key}
	}
	if d.cause == CauseCompetingWriter && r.Severity > model.SeverityInfo {
		r.fileUnderFirstSide()
	}
	observeRejections(r)
	if r.ElectionLock = conflict.Conflict.ElectionLock; r.ElectionLock {
		r.Observe("The object is a leader election lock, which replicas race for by design.")
	}
	if d.inference != "" {
		r.Infer(d.inference)
	}
	if len(conflict.Conflict.Audited) == 0 {
		r.Need("The API server's audit log would name the write that won.")
	}
	if r.Severity > model.SeverityInfo && r.Field == "" && (d.cause == CauseCompetingWriter || d.cause == CauseUnknown) {
		r.needField()
	}

	lost := fmt.Sprintf("%s to %s rejected%s", format.Plural(conflict.Count, "write"), r.Object, r.Pace())
	harmless := r.Severity == model.SeverityInfo
	switch d.cause {
	case CauseCompetingWriter:
		r.Summary = fmt.Sprintf("%s: %s.", lost, r.whoCompetes())
		r.Advice = "Decide which of them owns the object, and pause the other or take the object out of its scope."
		r.Fix = fixCompetingWriter
		if harmless {
			r.Summary = fmt.Sprintf("%s in races between %s, which is harmless at this rate if each is retried.", lost, explain.Writers(d.writers, 4))
			r.Fix = "None is needed. Requeue on a conflict without logging an error."
		}
	case CauseDuplicateReplica:
		r.Summary = fmt.Sprintf("%s: pods %s take turns reconciling it.", lost, format.List(d.writers, 2))
		r.Advice, r.Fix = adviceDuplicateReplica, fixDuplicateReplica
	case CauseStaleCache:
		switch {
		case d.inference != "":
			r.Summary = lost + "; the retry went through, so it most likely lost to the controller's own earlier write."
		case harmless && conflict.Recovered:
			r.Summary = lost + ": the controller lost to its own earlier write and the retry went through, which is harmless."
		default:
			r.Summary = lost + ": the controller lost to its own earlier write."
		}
		r.Advice = "See whether the object still makes progress: " + r.kubectl("describe", "") + "."
		r.Fix = "Make one write per pass, or carry on with the object that the first write returned. Requeue on a conflict without logging an error."
	default:
		r.Summary = lost + "; the logs do not show who else writes it."
		r.Advice = "Find the other writer among the managers in: " + r.kubectl("get", "-o yaml --show-managed-fields") + "."
		r.Fix = "Patch in place of updating, or read the object again and retry. Do nothing outside the cluster before a write that may be lost."
	}
	if harmless && !conflict.Recovered && !r.object.racesByDesign(conflict) {
		r.Need("Nothing shows that the last rejected write was retried. A later pass in the log, or the audit log, would.")
		r.Advice = "Check that the write was made again: " + r.kubectl("describe", "") + "."
	} else if harmless {
		r.Advice = "Nothing to do: a rejected write that is retried is how Kubernetes keeps writers from overwriting each other."
	}
}

func observeRejections(r report) {
	conflict, state := r.candidate, r.candidate.Conflict
	r.Observe("The API server rejected %s for a stale version%s.", format.Plural(conflict.Count, "write"), r.Pace())
	logged := int64(0)
	for _, p := range state.Parties {
		if logged += p.Lost; p.Lost > 0 && p.Controller.Name() != "" {
			r.Observe("%s logged %s of them.", p.Controller, format.Count(p.Lost))
		}
	}
	if unlogged := conflict.Count - logged; unlogged > 0 && len(state.Audited) > 0 {
		r.Observe("The audit log has %s that no operator logged.", format.Count(unlogged))
	}
	for _, w := range state.Audited.main() {
		var results []string
		if w.Lost > 0 {
			results = append(results, "lost "+format.Plural(w.Lost, "time"))
		}
		if w.Won > 0 {
			results = append(results, "won "+format.Plural(w.Won, "time"))
		}
		r.Observe("By the audit log, %s %s.", state.Audited.label(w.Writer), strings.Join(results, " and "))
	}
	if state.LostToSelf > 0 {
		r.Observe("%s lost to the same writer's own earlier write.", format.Plural(state.LostToSelf, "write"))
	}
	if r.Related != nil {
		r.Observe("The controller was reconciling %s.", r.Related)
	}
	if conflict.Recovered && (conflict.Ended || r.Severity == model.SeverityInfo) {
		r.Observe("The last one was retried, and not rejected again.")
	}
	observeEffects(r)
	r.observeField()
}

// observeEffects sums up the loops and fights that a conflict accounts for, each in what it counts.
func observeEffects(r report) {
	var passes, steps, writes, changes int64
	for _, effect := range r.object.Candidates {
		switch {
		case r.object.suppressedBy(effect) != r.candidate:
		case effect.Type == TypeFight:
			changes += effect.Count
		case effect.Guessed:
			writes += effect.Count
		case effect.HotLoop.Step != 0:
			steps += effect.Count
		default:
			passes += effect.Count
		}
	}
	var effects []string
	add := func(what string, count int64, unit string) {
		if count > 0 {
			effects = append(effects, what+" of "+format.Plural(count, unit))
		}
	}
	add("a loop", passes, "pass")
	add("a loop", steps, "step")
	add("a loop", writes, "write")
	add("a fight", changes, "change")
	if len(effects) > 0 {
		r.Observe("The conflicts go with %s.", format.List(effects, len(effects)))
	}
}
