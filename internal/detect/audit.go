package detect

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	recentWrites = 4
	// A burst is at least minBurst writes with no pause longer than runPause.
	minBurst = 20

	// A rejection may be logged long after it is audited, at the end of its pass. It is
	// logged earlier only by a clock that is coarse or off.
	loggedWithin, loggedAhead = time.Minute, 5 * time.Second
	maxUnpaired               = 128
)

// auditState is what the audit log has shown of an object.
type auditState struct {
	Writes int64 `cbor:"Writes"`
	// Recent are the latest writes, oldest first.
	Recent []timedWrite `cbor:"Recent"`
	// Run counts the writes since the last pause, which began at RunFirst.
	Run      writerTallies `cbor:"Run"`
	RunFirst model.Time    `cbor:"RunFirst"`
}

type timedWrite struct {
	model.Write
	Time model.Time `cbor:"Time"`
}

func (o *object) observeWrite(observation *model.Observation) {
	at, write := observation.Time, observation.Detail.Write
	if o.Audit == nil {
		o.Audit = &auditState{}
	}
	a := o.Audit
	if n := len(a.Recent); n == 0 || at.Sub(a.Recent[n-1].Time) > runPause {
		a.Run, a.RunFirst = nil, at
	}
	a.Writes++
	a.Recent = append(slices.Delete(a.Recent, 0, max(0, len(a.Recent)-recentWrites+1)), timedWrite{*write, at})
	if tally := a.Run.add(write); tally.Writes >= minBurst && tally.Writes*2 > a.Run.writes() {
		o.ClusterFacts.Burst = &model.Burst{Writer: tally.Writer, Writes: tally.Writes, First: a.RunFirst, Last: at}
	}
	if write.Creates {
		o.ClusterFacts.Created = at
	}
	if write.Status {
		o.setLostWrite(nil)
		o.statusWritten()
	}
	if e := o.ongoing(model.TypeHotLoop); e != nil && !e.Recovered {
		e.HotLoop.Writes.add(write)
		e.HotLoop.WritesLast = at
	}
	if e := o.ongoing(model.TypeConflict); e != nil && e.Conflict.Audited.hasLost(write.Writer) {
		e.Recovered = true
	}
}

// winner is the write that made a rejected one stale: the one based on the same version,
// else the latest.
func (o *object) winner(rejected *model.Write, at model.Time) *model.Write {
	if o.Audit == nil {
		return nil
	}
	recent := o.Audit.Recent
	if same := slices.IndexFunc(recent, func(w timedWrite) bool { return w.Version != "" && w.Version == rejected.Version }); same >= 0 {
		return &recent[same].Write
	}
	// An old write may be followed by others that the audit policy leaves out.
	if last := &recent[len(recent)-1]; !last.Creates && at.Sub(last.Time) <= passIDLife {
		return &last.Write
	}
	return nil
}

func (o *object) observeRejection(l *lane, observation *model.Observation) {
	at, write := observation.Time, observation.Detail.Write
	if write.Status {
		o.setLostWrite(&lostWrite{Time: at, Writer: write.User, Wanted: observation.Detail.Snapshot})
	}
	_, logged := o.Unaudited.take(at, write.Pod, loggedAhead)
	if !logged {
		l.Counts.Conflicts++
		o.Unlogged.add(at, write.Pod, l.Actor)
	}
	o.conflictAudited(l, observation, logged)
}

// pairWithAudit reports whether the audit log has told of a logged rejection already.
// The count then moves to the log's lane, which knows the controller.
func (o *object) pairWithAudit(l *lane, observation *model.Observation) bool {
	l.Counts.Conflicts++
	l.Logged++
	countedFor, audited := o.Unlogged.take(observation.Time, observation.Source.Pod, loggedWithin)
	if !audited {
		o.Unaudited.prune(observation.Time, loggedAhead)
		o.Unaudited.add(observation.Time, observation.Source.Pod, l.Actor)
	} else if at := slices.IndexFunc(o.Lanes, func(other *lane) bool { return other.Actor == countedFor }); at >= 0 {
		o.Lanes[at].Counts.Conflicts--
	}
	return audited
}

// unpaired are the rejections that one kind of source has told of and the other not yet,
// by the second, oldest first.
type unpaired []unpairedRun

type unpairedRun struct {
	Time  model.Time `cbor:"Time"`
	Pod   string     `cbor:"Pod,omitempty"`
	Actor actor      `cbor:"Actor"`
	Count int64      `cbor:"Count"`
}

func (u *unpaired) add(at model.Time, pod string, who actor) {
	for i := len(*u) - 1; i >= 0 && at.Sub((*u)[i].Time) < time.Second; i-- {
		if run := &(*u)[i]; run.Pod == pod && run.Actor == who {
			run.Count++
			return
		}
	}
	u.prune(at, loggedWithin)
	*u = append(slices.Delete(*u, 0, max(0, len(*u)-maxUnpaired+1)), unpairedRun{at, pod, who, 1})
}

func (u *unpaired) prune(now model.Time, within time.Duration) {
	*u = slices.DeleteFunc(*u, func(run unpairedRun) bool { return run.Count == 0 || now.Sub(run.Time) > within })
}

// take removes the oldest rejection that may be the same as one told of now.
func (u *unpaired) take(now model.Time, pod string, within time.Duration) (actor, bool) {
	u.prune(now, within)
	at := slices.IndexFunc(*u, func(run unpairedRun) bool { return run.Pod == "" || pod == "" || run.Pod == pod })
	if at < 0 {
		return actor{}, false
	}
	(*u)[at].Count--
	return (*u)[at].Actor, true
}
