package detect

import (
	"fmt"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

func (a account) explainHotLoop() {
	e := a.episode
	d, child := a.object.hotLoopCause(e, a.around)
	a.diagnose(d)
	a.waiting = d.cause == model.CauseUnknown

	looped := fmt.Sprintf("%s reconciled %s%s", a.Object, format.Plural(e.Count, "time"), a.over())
	if e.Guessed {
		looped = fmt.Sprintf("%s changed %s%s", a.Object, format.Plural(e.Count, "time"), a.over())
	} else {
		a.observe("The log shows %s%s.", format.Plural(e.Count, "pass"), a.over())
	}
	for _, t := range e.HotLoop.Writes.main() {
		a.observe("The audit log shows %s by %s, %s of them to status.", format.Plural(t.Writes, "write"), e.HotLoop.Writes.label(t.Writer), format.Count(t.ToStatus))
	}
	a.observeFlip()

	switch {
	case child != nil:
		a.Related = &child.Object
		a.observe("%s wrote %s %s in that time.", format.Writer(d.writers[0]), child.Object, format.Plural(child.ClusterFacts.Burst.Writes, "time"))
		a.infer("The writes keep pace with the passes, so each most likely wakes the next.")
		a.Summary = fmt.Sprintf("%s: each pass rewrites %s, which wakes the next.", looped, child.Object)
		a.Advice = "See what differs each time: kubectl get " + kubectlName(child.Object) + " -o yaml --watch. If the load hurts, pause the object or scale the operator down."
		a.Fix = "Write the child only when it differs, leaving out the server's defaults, and keep time stamps and random values out of it."
	case d.cause == model.CauseSelfTriggered:
		a.infer("The writes keep pace with the passes and nobody else writes, so each wakes the next.")
		a.Summary = looped + ": each pass writes the object, which wakes the next."
		a.Advice = "See what differs each time: " + a.kubectl("get", "-o yaml --watch") + ". If the load hurts, pause the object or scale the operator down."
		a.Fix = "Write only when something has changed, keep the current time and counters out of status, and filter the watch by generation."
	case d.cause == model.CauseCompetingWriter:
		a.Summary = fmt.Sprintf("%s: %s.", looped, a.rivalry())
		a.Advice = "Decide which writer owns the object, and pause the other or take the object out of its scope."
		a.Fix = fixFight
	default:
		a.Summary = looped + ", far more often than polling would."
		a.Advice = "See what changes between passes, on the object and its children: " + a.kubectl("get", "-o yaml --watch") + "."
		a.Fix = "Look for a write on every pass, a requeue with no delay, or a watch on something that churns."
		if a.object.Audit == nil {
			a.lack("The API server's audit log would show whether each pass writes the object or a child.")
		}
	}
}
