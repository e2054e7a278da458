package counting

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/detect/limit"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// A rejection may be logged long after it is audited, at the end of its pass. It is
	// logged before its audit event only by a clock that is coarse or wrong.
	loggedWithin = time.Minute
	loggedAhead  = 5 * time.Second

	maxUnpaired = 128
)

// Pairing matches each rejected write in the audit log with its log line, so that it counts once.
type Pairing struct {
	Unlogged  unpaired `cbor:"Unlogged,omitempty"`
	Unaudited unpaired `cbor:"Unaudited,omitempty"`
}

// Audited takes a rejection from the audit log, and reports whether a log told of it first.
func (p *Pairing) Audited(at model.Time, pod string, by identity.ControllerID, reached *limit.Set) (logged bool) {
	if _, logged = p.Unaudited.take(at, pod, loggedAhead); !logged {
		p.Unlogged.add(at, pod, by, reached)
	}
	return logged
}

// Logged takes a rejection from a log. It reports whether the audit log told of it first,
// and if so, the controller that it was counted for then.
func (p *Pairing) Logged(at model.Time, pod string, by identity.ControllerID, reached *limit.Set) (countedFor identity.ControllerID, audited bool) {
	if countedFor, audited = p.Unlogged.take(at, pod, loggedWithin); !audited {
		p.Unaudited.prune(at, loggedAhead)
		p.Unaudited.add(at, pod, by, reached)
	}
	return countedFor, audited
}

// ExpireUnpaired forgets the rejections that nothing from now on can be paired with.
func (p *Pairing) ExpireUnpaired(now model.Time) {
	p.Unlogged.prune(now, loggedWithin)
	p.Unaudited.prune(now, loggedWithin)
}

// unpaired are the rejections that one kind of source has told of and the other has not,
// oldest first.
type unpaired []unpairedRun

// unpairedRun is one pod's rejections within a second.
type unpairedRun struct {
	Time       model.Time            `cbor:"Time"`
	Pod        string                `cbor:"Pod,omitempty"`
	Controller identity.ControllerID `cbor:"Actor"`
	Count      int64                 `cbor:"Count"`
}

func (u *unpaired) add(at model.Time, pod string, by identity.ControllerID, reached *limit.Set) {
	for i := len(*u) - 1; i >= 0 && at.Sub((*u)[i].Time) < time.Second; i-- {
		if run := &(*u)[i]; run.Pod == pod && run.Controller == by {
			run.Count++
			return
		}
	}
	u.prune(at, loggedWithin)
	if len(*u) >= maxUnpaired {
		reached.Add(limit.Unpaired)
		*u = slices.Delete(*u, 0, 1)
	}
	*u = append(*u, unpairedRun{at, pod, by, 1})
}

func (u *unpaired) prune(now model.Time, within time.Duration) {
	*u = slices.DeleteFunc(*u, func(run unpairedRun) bool { return run.Count == 0 || now.Sub(run.Time) > within })
}

// take removes the oldest rejection that may be the same as the one told of now.
func (u *unpaired) take(now model.Time, pod string, within time.Duration) (identity.ControllerID, bool) {
	u.prune(now, within)
	at := slices.IndexFunc(*u, func(run unpairedRun) bool { return run.Pod == "" || pod == "" || run.Pod == pod })
	if at < 0 {
		return identity.ControllerID{}, false
	}
	(*u)[at].Count--
	return (*u)[at].Controller, true
}
