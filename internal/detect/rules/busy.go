package rules

import (
	"cmp"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// A poller may write several times in one pass. So a run must last leastBusy, and have
	// leastBusyWrites unless it has gone on since the object was first seen.
	leastBusy       = 2 * time.Second
	leastBusyWrites = 10
	// A run is over once it has missed this many writes, and leastBusy has passed.
	missedWrites = 3
)

// Busy reports whether an object was being written above the rate of a hot loop when a scan ended.
// The rule may need minutes more to call that a loop. writes must have a run.
func (c *Config) Busy(o model.ObjectSummary, writes *model.Writes, end model.Time) (model.BusyObject, bool) {
	run := writes.Run
	span, gaps := run.Last.Sub(run.First), run.Count-1
	if span < leastBusy || gaps < 1 || run.Count < leastBusyWrites && run.First.Sub(writes.Since) >= ratePause {
		return model.BusyObject{}, false
	}
	busy := model.BusyObject{Object: o.Object, Writer: run.Managers[0], Field: run.Field, PerMinute: float64(gaps) / span.Minutes()}
	// One write to spare keeps jitter from lifting a writer that is just at the rate above it.
	fast := float64(gaps-1) > span.Minutes()*c.thresholdsFor(string(o.Controller)).HotLoop.PerMinute
	goesOn := end.Sub(run.Last) <= max(leastBusy, missedWrites*(span/time.Duration(gaps)))
	exempt := kube.IsContended(o.Type) || c.ignoresObject(o) || c.ignores(o.Object, identity.ControllerID{Operator: busy.Writer}) ||
		c.ruleFor(o.Object, identity.ControllerID{Operator: cmp.Or(string(o.Operator), busy.Writer), Controller: string(o.Controller)}, TypeHotLoop, "") >= 0
	return busy, fast && goesOn && !exempt
}
