package rules

import (
	"github.com/loopwatch/loopwatch/internal/model"
)

// onStep takes one message that is repeated at a loop's pace for a loop. As with writes, a pause
// ends the run, since a poller may log the same step for each of many children.
func (hotLoopHooks) onStep(c *Controller, line *model.Observation) {
	if c.ignored || line.Signature.Precision == model.PrecisionNone {
		return
	}
	at, limits := line.Time, &c.thresholds.HotLoop
	rate := c.StepRates.of(rateKey{Message: line.Detail.Echo}, at, limits)
	exhausted := rate.Allowance.spend(at, limits)
	critical := rate.Allowance.Load.add(at, limits.Critical)
	loop := c.object.ongoing(TypeHotLoop)
	if !exhausted || loop == nil && (!rate.Allowance.sustained(limits) || c.busyByDesign(line)) {
		return
	}
	if loop == nil {
		loop = c.openAt(TypeHotLoop, line)
		loop.First, loop.HotLoop = rate.Allowance.Full, c.object.newHotLoopState(at)
	}
	if loop.Guessed || loop.Count == 0 {
		loop.confirmController(c.ID, line.Source)
		loop.Count, loop.HotLoop.Step = 0, rate.Message
	}
	// Each step of the loop's passes is repeated, and only one is counted.
	if loop.HotLoop.Step == rate.Message {
		loop.Count += rate.Allowance.Passes
		loop.addLine(line)
	}
	rate.Allowance.Passes, rate.Allowance.Full = 0, at
	blameImage(loop, c, line.Source)
	c.object.extendLoop(loop, at, critical, limits)
}
