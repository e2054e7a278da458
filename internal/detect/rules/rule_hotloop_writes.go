package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// An operator may loop without logging a line. The hooks here find the loop by its writes.

const (
	// writePause ends a run of writes. A poller may write status several times in each pass,
	// and so pass the rate on average, but it pauses between passes.
	writePause = 5 * time.Second
	// keptRates is how many writers of one object are followed at once.
	keptRates = 4
)

// writeRate is one writer's allowance of writes to an object.
type writeRate struct {
	Writer    model.Writer `cbor:"Writer"`
	Allowance allowance    `cbor:"Allowance"`
	Gaps      writeGaps    `cbor:"Gaps"`
	Fields    fieldCounts  `cbor:"Fields,omitempty"`
}

// writeRateOf returns a writer's rate, which starts afresh after a pause.
func (o *Object) writeRateOf(writer model.Writer, at model.Time, limits *HotLoopThresholds) *writeRate {
	o.WriteRates = slices.DeleteFunc(o.WriteRates, func(r writeRate) bool { return at.Sub(r.Allowance.Last) >= max(writePause, limits.twoIntervals()) })
	index := slices.IndexFunc(o.WriteRates, func(r writeRate) bool { return r.Writer == writer })
	if index >= 0 {
		return &o.WriteRates[index]
	}
	if len(o.WriteRates) == keptRates {
		slices.SortStableFunc(o.WriteRates, func(a, b writeRate) int { return cmp.Compare(b.Allowance.Used, a.Allowance.Used) })
		o.WriteRates = o.WriteRates[:keptRates-1]
	}
	o.WriteRates = append(o.WriteRates, writeRate{Writer: writer})
	return &o.WriteRates[len(o.WriteRates)-1]
}

func (hotLoopHooks) onWrite(o *Object, observation *model.Observation) {
	at, write := observation.Time, observation.Detail.Write
	loop := o.ongoing(TypeHotLoop)
	if loop != nil && !loop.Recovered {
		loop.HotLoop.addWrite(write, at, o.reached)
		loop.Fields.add(observation.Detail.Fields)
	}
	if kube.IsComponent(write.Writer) {
		return
	}
	limits := &o.thresholds().HotLoop
	rate := o.writeRateOf(write.Writer, at, limits)
	rate.Fields.add(observation.Detail.Fields)
	if rate.Allowance.Last != 0 {
		rate.Gaps.add(at.Sub(rate.Allowance.Last))
	}
	exhausted := rate.Allowance.spend(at, limits)
	if rate.Allowance.Used <= 1 { // The writes before were no faster than polling.
		rate.Gaps = writeGaps{}
	}
	critical := rate.Allowance.Load.add(at, limits.Critical)
	if !exhausted || !rate.Allowance.sustained(limits) && (loop == nil || loop.HotLoop.Written == 0) {
		return
	}
	if loop == nil {
		loop = o.openFromAudit(TypeHotLoop, rate.Allowance.Full, write.Writer)
		loop.HotLoop, loop.Fields = o.newHotLoopState(at), slices.Clone(rate.Fields)
		loop.SeenBy = observation.Source.Workload()
	}
	loop.HotLoop.Written += rate.Allowance.Passes
	rate.Allowance.Passes, rate.Allowance.Full = 0, at
	if loop.Guessed {
		loop.Count = max(loop.Count, loop.HotLoop.Written)
	}
	// While the log shows the loop, its passes give the times.
	if loop.Guessed || critical || at.Sub(loop.Last) > runPause {
		o.extendLoop(loop, at, critical, limits)
	}
}

// onSnapshot applies the rule to a field that a watch sees changing. Each change is a pass of
// some controller, though none may log it.
func (hotLoopHooks) onSnapshot(o *Object, snapshot *model.Observation) {
	churn, flip := o.Snapshot.Rewrites, o.Snapshot.Flip
	if flip != nil && (churn == nil || churn.Field == flip.Field) {
		churn = &model.Churn{Field: flip.Field, Managers: flip.Managers[:], Count: flip.Count, First: flip.First, Last: flip.Last}
	} else {
		flip = nil
	}
	if churn == nil || churn.Last <= o.LastChurn || o.keptByKubernetes(churn) {
		return
	}
	o.LastChurn = churn.Last
	limits, span, count := &o.thresholds().HotLoop, churn.Last.Sub(churn.First), float64(churn.Count)
	lasting := span >= limits.For && count >= float64(limits.Allowance)+span.Minutes()*limits.PerMinute
	if !lasting && (span > time.Minute || churn.Count < limits.Burst) {
		return
	}
	loop := o.ongoing(TypeHotLoop)
	if loop == nil {
		loop = o.openFromSnapshot(TypeHotLoop, churn.First, snapshot)
		loop.HotLoop = o.newHotLoopState(snapshot.Time)
		if o.mainController() == nil {
			loop.Controller.Operator = churn.Managers[0]
		}
		loop.addLine(snapshot)
	}
	if flip != nil {
		loop.Flip = flip
	} else {
		loop.Churn = churn
	}
	if loop.Guessed {
		loop.Count = max(loop.Count, churn.Count)
		load := limits.Critical
		o.extendLoop(loop, max(loop.Last, churn.Last), span >= load.For && count >= span.Minutes()*float64(load.PerMinute), limits)
	}
}

// keptByKubernetes reports whether a field changes often by design.
func (o *Object) keptByKubernetes(churn *model.Churn) bool {
	return kube.IsContended(o.identity.Type) ||
		!slices.ContainsFunc(churn.Managers, func(manager string) bool { return !kube.IsComponent(model.Writer{Agent: manager}) })
}
