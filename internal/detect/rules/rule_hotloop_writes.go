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
	// ratePause ends a run of writes. A poller may write status several times in each pass,
	// and so pass the rate on average, but it pauses between passes.
	ratePause = 5 * time.Second
	// keptRates is how many writers, or messages, are followed at once.
	keptRates = 4
)

// rateKey is a writer, or the hash of a log message.
type rateKey struct {
	Writer  model.Writer `cbor:"Writer,omitzero"`
	Message uint64       `cbor:"Message,omitempty"`
}

// rate is the allowance of one writer's writes, or of one message.
type rate struct {
	rateKey
	Allowance allowance   `cbor:"Allowance"`
	Gaps      writeGaps   `cbor:"Gaps,omitzero"`
	Fields    fieldCounts `cbor:"Fields,omitempty"`
}

type rates []rate

// of returns the rate for a key, which starts afresh after a pause. When there are too many, it replaces the slowest.
func (rs *rates) of(key rateKey, at model.Time, limits *HotLoopThresholds) *rate {
	*rs = slices.DeleteFunc(*rs, func(r rate) bool { return at.Sub(r.Allowance.Last) >= max(ratePause, limits.twoIntervals()) })
	if index := slices.IndexFunc(*rs, func(r rate) bool { return r.rateKey == key }); index >= 0 {
		return &(*rs)[index]
	}
	if len(*rs) == keptRates {
		slices.SortStableFunc(*rs, func(a, b rate) int { return cmp.Compare(b.Allowance.Used, a.Allowance.Used) })
		*rs = (*rs)[:keptRates-1]
	}
	*rs = append(*rs, rate{rateKey: key})
	return &(*rs)[len(*rs)-1]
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
	rate := o.WriteRates.of(rateKey{Writer: write.Writer}, at, limits)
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
