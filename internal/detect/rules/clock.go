package rules

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// An ended candidate is kept this long, in case a later one turns out to account for it.
	keepEnded     = 10 * time.Minute
	maxCandidates = 12
)

// AdvanceTo brings the candidates up to the time of the next observation. It forgets those
// that nothing can change any more, and returns their findings.
func (o *Object) AdvanceTo(next *model.Observation, lookup ClusterLookup) []Finding {
	if len(o.Candidates) == 0 {
		return nil
	}
	// A snapshot is dated when it arrives, which may be long after the logs that it goes with.
	isSnapshot := next.Signature.Action == model.ActionSnapshot
	if isSnapshot {
		o.noteManagers(next.Detail.Snapshot)
	}
	o.advance(next.Time, !isSnapshot && next.Signature.Action != model.ActionEvent)
	return o.retire(next.Time, lookup)
}

// advance turns pending candidates into incidents, and ends those whose time has run out.
func (o *Object) advance(now model.Time, endStates bool) {
	for _, c := range o.Controllers {
		c.SettleTimedOut(now)
	}
	for _, c := range o.Candidates {
		if c.pending() && now >= c.PendingUntil {
			c.PendingUntil = 0
		}
		// The snapshots of a saved watch all have one time, which is later than the changes that they show.
		sameFile := !endStates && c.SnapshotAt != 0 && now.Sub(c.SnapshotAt) < sameArrival
		if !c.Ended && now >= c.EndsAt && (endStates || !c.rule.IsState) && !sameFile {
			c.Ended, c.Current = true, model.SeverityNone
		}
	}
}

func (o *Object) retire(now model.Time, lookup ClusterLookup) (retired []Finding) {
	expired := func(c *candidate) bool { return c.Ended && now.Sub(c.EndsAt) >= keepEnded }
	tooMany := len(o.Candidates) > maxCandidates
	if !tooMany && !slices.ContainsFunc(o.Candidates, expired) {
		return nil
	}
	var kept []*candidate
	for _, c := range o.Candidates {
		// Candidates that may suppress each other are retired together.
		needed := slices.ContainsFunc(o.Candidates, func(other *candidate) bool {
			return !expired(other) && (other.maySuppress(c) || c.maySuppress(other)) && other.overlaps(c)
		})
		if expired(c) && !needed || tooMany && c.Ended {
			if tooMany && (!expired(c) || needed) {
				o.reached.Add(limit.Incidents)
			}
			tooMany = false
			if finding, reported := o.finding(c, lookup, moment{now: now}); reported {
				finding.Retired = now
				retired = append(retired, finding)
			}
		} else {
			kept = append(kept, c)
		}
	}
	o.Candidates = kept
	return retired
}

// Conclude brings the candidates up to now, when there are no more observations. The latest
// evidence reached the server at arrived, which is zero for a file. It returns the findings,
// and when they may next change with no new evidence, or zero.
func (o *Object) Conclude(now, arrived model.Time, lookup ClusterLookup) (findings []Finding, due model.Time) {
	if len(o.Candidates) == 0 {
		return nil, 0
	}
	var passTimesOut model.Time
	for _, c := range o.Controllers {
		passTimesOut = model.Sooner(passTimesOut, c.SettleFinished(now))
	}
	for _, c := range o.Candidates {
		if c.rule.IsState && !c.Ended {
			c.EndsAt = max(c.EndsAt, arrived.Add(stateLasts)) // Old evidence may have only just arrived.
		}
		if arrived != 0 && c.Last > arrived {
			c.EndsAt = min(c.EndsAt, arrived.Add(stateLasts)) // A line dated years ahead must not keep it open for years.
		}
	}
	o.advance(now, true)
	for _, c := range o.Candidates {
		if finding, reported := o.finding(c, lookup, moment{now, arrived}); reported {
			findings = append(findings, finding)
		}
		due = model.Sooner(due, o.nextLookup(c, lookup, moment{now, arrived}))
		if c.Ended {
			continue
		}
		if due = model.Sooner(model.Sooner(due, c.EndsAt), c.PendingUntil); c.rule.endsOnSuccess {
			due = model.Sooner(due, passTimesOut)
		}
	}
	return findings, due
}
