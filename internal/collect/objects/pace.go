package objects

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/loopwatch/loopwatch/internal/kube/condition"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// leastGap is the least time between two snapshots of an object.
	leastGap = 2 * time.Second
	// Status is evaluated only when a snapshot arrives, so an unchanged object is sent again,
	// at gaps that double from firstRepeat to longestRepeat.
	firstRepeat   = 15 * time.Second
	longestRepeat = time.Hour
	// The server measures an age only at a snapshot, and the watch does not know its thresholds.
	// So an object is sent every agingRepeat until such an age has reached agingFor.
	agingRepeat = 30 * time.Second
	agingFor    = 35 * time.Minute
	// maxTaken is about how many lines are taken at once.
	maxTaken = 1000
)

// entry is the latest state of one object, and when to send it.
type entry struct {
	uid     types.UID
	version string
	isEvent bool
	// list is the latest list that it was in or came after. unwatched is set if its namespace is no longer followed.
	list      int
	unwatched bool
	// line is nil once the object is gone. A deletion goes first, as a new object of its name may follow it.
	line, deletion []byte
	changed        bool
	sent           time.Time
	repeat         time.Duration
	// aging is when the latest of the waits began that the rules time, or zero.
	aging model.Time
}

func (e *entry) update(line []byte, repeatSoon bool) {
	if bytes.Equal(line, e.line) {
		return
	}
	e.line, e.changed, e.repeat = line, true, longestRepeat
	if repeatSoon {
		e.repeat = firstRepeat
	}
}

// gap is how long after it was last sent an unchanged object is due again.
func (e *entry) gap() time.Duration {
	if e.aging != 0 && model.At(e.sent).Sub(e.aging) < agingFor {
		return min(e.repeat, agingRepeat)
	}
	return e.repeat
}

// agingSince returns when the object was deleted, edited with no answer, or turned not ready.
func agingSince(s *model.Snapshot) model.Time {
	since := s.DeletionTime
	if s.AwaitsController() {
		since = max(since, s.LastSpecChange(), s.Created)
	}
	for _, c := range s.Conditions {
		if condition.SaysUnready(c) {
			since = max(since, s.HeldSince(c))
		}
	}
	return since
}

// drain calls send at least once, until nothing more is due or it fails.
func (o *store) drain(now time.Time, last bool, send func(lines [][]byte) error) error {
	for {
		lines := o.takeDue(now, last)
		if err := send(lines); err != nil || len(lines) < maxTaken {
			return err
		}
	}
}

// takeDue returns the lines to send now. The last call holds back no change.
func (o *store) takeDue(now time.Time, last bool) (lines [][]byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for name, e := range o.entries {
		if len(lines) >= maxTaken {
			break
		}
		switch waited := now.Sub(e.sent); {
		case e.changed && (waited >= leastGap || last):
		case e.changed:
			continue
		case e.line == nil && waited >= leastGap:
			o.drop(name)
			continue
		// A repeat says that the object is still so, which is not known during an outage.
		case e.line != nil && waited >= e.gap() && !o.stale && !e.unwatched && !last:
			e.repeat = min(2*e.repeat, longestRepeat)
		default:
			continue
		}
		if e.deletion != nil {
			lines = append(lines, e.deletion)
		}
		if e.line != nil {
			lines = append(lines, e.line)
		}
		e.deletion, e.changed, e.sent = nil, false, now
	}
	return lines
}

// showsTrouble errs towards yes, which costs only a few repeats.
func showsTrouble(s *model.Snapshot) bool {
	behind := func(observed int64) bool { return observed != 0 && observed < s.Generation }
	return s.Deleting || behind(s.ObservedGeneration) || slices.ContainsFunc(s.Conditions, func(c model.Condition) bool {
		healthy := "True"
		if condition.IsNegative(c) {
			healthy = "False"
		}
		contradicted := slices.ContainsFunc(s.Flags, func(flag model.Flag) bool {
			return strings.EqualFold(flag.Name, c.Type) && flag.Value != (c.Status == "True")
		})
		return c.Status != healthy || contradicted || behind(c.ObservedGeneration)
	})
}
