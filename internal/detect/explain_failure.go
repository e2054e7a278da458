package detect

import (
	"fmt"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

func (a account) explainErrorLoop() {
	e := a.episode
	a.observe("%s failed%s, the last%s.", format.Plural(e.Count, "pass"), a.over(), when(e.Last))
	if e.ErrorLoop.Panic {
		a.Cause = model.CausePanic
		if e.Site == "" {
			a.groupBy(e.Error)
		} else {
			a.observe("The panic comes from %s.", e.Site)
		}
		a.Summary = fmt.Sprintf("The controller panics on %s%s.", a.Object, because(e.Error))
		a.Advice = "Compare its spec with an object that works, since a field that is left out is the usual trigger: " + a.kubectl("get", "-o yaml") + "."
		a.Fix = "Guard the value that the stack trace points at, and validate or default it in the CRD's schema."
		return
	}
	a.groupBy(e.Error)
	a.Cause = model.CauseUnknown
	a.Summary = fmt.Sprintf("%s failed %s in a row%s.", a.Object, format.Plural(e.Count, "pass"), because(e.Error))
	a.Advice = "Act on the error. The controller retries by itself, up to 17 minutes apart."
	a.Fix = "Report the error in a condition. If no retry can help, return a terminal error."
	if missing := a.explainDependency(); missing != nil {
		a.Advice = fmt.Sprintf("Create %s, or correct the reference to it. The controller retries by itself.", missing.label())
		if missing.trace != nil {
			a.Advice = fmt.Sprintf("%s exists by now: wait for the next retry, or edit the object to bring it on.", missing.label())
		}
		a.Fix = "Watch the dependency, and wait for it with a condition in place of an error."
	}
}

func (a account) explainStalled() {
	e, s := a.episode, a.episode.Stalled
	a.groupBy(e.Error)
	a.Cause = model.CauseUnknown
	if s.GaveUp != 0 {
		a.observe("The controller last gave up%s, and %s failed in all.", when(s.GaveUp), format.Plural(e.Count, "pass"))
		if !s.Retried {
			a.observe("No pass has been logged since.")
		}
	}
	if s.Condition != nil {
		a.observe("Status says %s%s.", s.Condition, because(s.Condition.Message))
	} else if a.object.Status == nil {
		a.lack("A snapshot (kubectl get -o yaml, or a watch) would show what status says, and whether the object still exists.")
	}
	a.infer("Nothing will retry it until the object changes, the cache resyncs or the operator restarts.")

	a.Summary = fmt.Sprintf("The controller gave up on %s%s.", a.Object, because(e.Error))
	a.Advice = "Remove the cause of the error, then edit the object's spec or restart the operator to make it try again."
	a.Fix = "Give up only on what an edit of the spec must mend. Requeue with a delay on anything that can change outside the object."
	missing := a.explainDependency()
	if missing == nil {
		return
	}
	a.Advice = fmt.Sprintf("Make sure that %s exists, then edit the object's spec or restart the operator to make it try again.", missing.label())
	a.Fix = "Do not treat a missing dependency as terminal: watch it, or requeue with a delay."
	if missing.trace != nil {
		a.Summary = fmt.Sprintf("%s stalled on the missing %s, which exists by now, and was never retried.", a.Object, missing.label())
		a.Advice = "Edit the object's spec or restart the operator to make it try again."
	}
}

// explainDependency takes a missing dependency as the cause, if the error names one.
func (a account) explainDependency() *dependency {
	missing := a.object.missingDependency(a.episode, a.around)
	if missing == nil {
		return nil
	}
	a.Cause = model.CauseMissingDependency
	if missing.Name != "" {
		a.Related = &missing.Object
	}
	switch {
	case missing.trace == nil:
		a.waiting = missing.Name != ""
		a.lack(fmt.Sprintf("The API server's audit log would show whether %s exists by now.", missing.label()))
	case missing.trace.Created != 0:
		a.observe("%s was created%s.", missing.label(), when(missing.trace.Created))
	default:
		a.observe("%s exists by now.", missing.label())
	}
	return missing
}

func (d *dependency) label() string {
	if d.Name == "" {
		return "the " + d.Label()
	}
	return d.String()
}
