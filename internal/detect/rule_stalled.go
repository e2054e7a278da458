package detect

import (
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
)

type stalledState struct {
	// GaveUp is the latest terminal error, and Retried tells of a pass after it.
	GaveUp  model.Time `cbor:"GaveUp"`
	Retried bool       `cbor:"Retried"`
	// Condition is the terminal condition as it was last seen, at Seen.
	Condition  *model.Condition  `cbor:"Condition,omitempty"`
	Seen       model.Time        `cbor:"Seen,omitempty"`
	SecretRefs []model.SecretRef `cbor:"SecretRefs,omitempty"`
}

// stalledFailure applies the stalled rule to a line that tells of a failure.
func (o *object) stalledFailure(l *lane, p *pass, observation *model.Observation) {
	at, e := observation.Time, o.ongoing(model.TypeStalled)
	if e != nil && e.Actor == l.Actor && p != nil && !p.Told {
		e.Count++
	}
	if observation.Signature.Action != model.ActionTerminal || observation.Signature.Precision == model.PrecisionNone {
		return
	}
	if o.isGone(observation.Detail.Error) {
		o.deleted(at)
		return
	}
	if e == nil {
		e = o.open(model.TypeStalled, l, at, observation.Source)
		e.Stalled, e.Count, e.Opens = &stalledState{}, 1, at.Add(l.thresholds.Stalled.For)
		if run := l.Record.Streak; run != nil && p != nil && p.InStreak {
			e.First, e.Count, e.Site, e.Evidence = run.First, run.Passes, run.Site, slices.Clone(run.Evidence)
		} else if p != nil && p.Fresh != nil {
			e.Site = p.Fresh.Site
		}
	}
	e.attribute(l.Actor, observation.Source)
	e.Stalled.GaveUp, e.Stalled.Retried, e.Error = at, false, observation.Detail.Error
	if e.Site == "" {
		e.Site = observation.Detail.Site
	}
	e.stand(at)
	e.note(observation)
}

// stalledPass takes a new pass, after which a terminal error is no longer the last word.
// A stall that is already an incident stays one until a pass succeeds.
func (o *object) stalledPass(l *lane) {
	e := o.ongoing(model.TypeStalled)
	if e == nil || e.Actor != l.Actor {
		return
	}
	if e.Stalled.Retried = true; e.Opens != 0 {
		o.drop(e)
	}
}

func (o *object) stalledSuccess(l *lane, p *pass) {
	e := o.ongoing(model.TypeStalled)
	switch {
	case e == nil:
	case e.Stalled.GaveUp != 0 && e.Actor == l.Actor,
		// An operator that tells of a stall only in status logs nothing wrong as it stalls again.
		e.Stalled.GaveUp == 0 && p.Succeeded && p.Began > e.Stalled.Seen:
		o.recover(e, p.Last)
	}
}

// stalledSnapshot applies the stalled rule to the object's conditions.
func (o *object) stalledSnapshot(observation *model.Observation, outdated *model.Condition) {
	at, snapshot, e := observation.Time, observation.Detail.Snapshot, o.ongoing(model.TypeStalled)
	index := slices.IndexFunc(snapshot.Conditions, isTerminal)
	if index < 0 || outdated != nil && outdated.Type == snapshot.Conditions[index].Type {
		if e != nil && (e.Stalled.Condition != nil || recoveredAfter(snapshot, e.Last)) {
			o.recover(e, at)
		}
		return
	}
	condition := snapshot.Conditions[index]
	if e == nil {
		e = o.openFromCluster(model.TypeStalled, condition.Changed, observation)
		e.Stalled = &stalledState{}
	}
	// The log may do no more than point at the condition.
	if e.Stalled.GaveUp == 0 || condition.Message != "" && strings.HasSuffix(e.Error, "in terminal condition") {
		e.Error = condition.Message
	}
	if known := e.Stalled.Condition; known == nil || *known != condition {
		e.note(observation)
	}
	e.Stalled.Condition, e.Stalled.Seen, e.Stalled.SecretRefs, e.Opens = &condition, at, snapshot.SecretRefs, 0
	e.stand(at)
}
