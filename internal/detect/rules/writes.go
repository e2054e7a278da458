package rules

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	keptWrites = 4
	// A run of writes, or of passes, ends at a pause this long.
	runPause = 30 * time.Second
	// minBurst is how many writes make a run a burst.
	minBurst = 20
	// winnerWithin is how long before a rejection a write may be taken for its cause.
	winnerWithin = 15 * time.Minute
)

// auditedWrites are the writes to an object that the audit log shows to have gone through.
type auditedWrites struct {
	Total int64 `cbor:"Writes"`
	// Latest is never empty, and has the oldest first.
	Latest []timedWrite `cbor:"Recent"`
	// Run counts the writes since the last pause, from RunFirst on.
	Run      writerCounts `cbor:"Run"`
	RunFirst model.Time   `cbor:"RunFirst"`
}

type timedWrite struct {
	model.Write
	Time model.Time `cbor:"Time"`
}

func (a *auditedWrites) last() *timedWrite { return &a.Latest[len(a.Latest)-1] }

func (o *Object) recordWrite(write *model.Write, at model.Time) {
	if o.Audit == nil {
		o.Audit = &auditedWrites{}
	}
	a := o.Audit
	if len(a.Latest) == 0 || at.Sub(a.last().Time) > runPause {
		a.Run, a.RunFirst = nil, at
	}
	a.Total++
	a.Latest = append(slices.Delete(a.Latest, 0, max(0, len(a.Latest)-keptWrites+1)), timedWrite{*write, at})
	if count := a.Run.add(write, o.reached); count.Writes >= minBurst && count.Writes*2 > a.Run.writes() {
		o.Facts.Burst = &model.Burst{Writer: count.Writer, Writes: count.Writes, First: a.RunFirst, Last: at}
	}
	if write.Creates {
		o.Facts.Created = at
	}
}

// winner returns the write that made a rejected one stale, or nil. That is the one based on
// the same resourceVersion, else the latest.
func (o *Object) winner(rejected *model.Write, at model.Time) *model.Write {
	if o.Audit == nil {
		return nil
	}
	latest := o.Audit.Latest
	if same := slices.IndexFunc(latest, func(w timedWrite) bool { return w.Version != "" && w.Version == rejected.Version }); same >= 0 {
		return &latest[same].Write
	}
	// An old write may have been followed by others that the audit policy leaves out.
	if last := o.Audit.last(); !last.Creates && at.Sub(last.Time) <= winnerWithin {
		return &last.Write
	}
	return nil
}
