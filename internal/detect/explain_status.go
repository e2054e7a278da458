package detect

import (
	"fmt"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
)

const fixStale = "Write status at the end of every pass, whatever its outcome, and not only when the generation changes."

func (a account) explainMismatch() {
	m := a.episode.Mismatch
	a.Cause, a.Fix = model.CauseStale, fixStale
	a.groupBy(m.Claim)
	a.Advice = "Do not trust this status. Edit the object's spec to have it written again."
	if m.Condition != nil && m.Fault != statusContradicts {
		a.observe("Status says %s%s.", m.Claim, because(m.Condition.Message))
	}
	switch m.Fault {
	case statusSaysFailed:
		a.observe("A pass succeeded%s, and none has failed since.", when(m.Outcome))
		a.Summary = fmt.Sprintf("%s has succeeded, but its status still says %s%s.", a.Object, m.Claim, because(m.Condition.Message))
		a.Advice = "The object works. Edit its spec to have its status written again, if anything waits on it."
	case statusSaysFine:
		a.observe("Every pass failed, from the one%s to the last%s.", when(m.Since), when(m.Outcome))
		a.Summary = fmt.Sprintf("%s keeps failing, but its status still says %s.", a.Object, m.Claim)
		a.Advice = "Treat the object as broken, whatever its status says, and act on the error in its other incident."
	case statusIsBehind:
		a.observe("Status says %s, the object is at %s, and a pass succeeded%s.", m.Claim, m.Against, when(m.Outcome))
		a.Summary = fmt.Sprintf("%s has succeeded at %s, but its status is still that of an earlier one.", a.Object, m.Against)
	case statusContradicts:
		a.Cause = model.CauseContradictory
		a.observe("The object says %s beside %s.", m.Claim, m.Against)
		a.Summary = fmt.Sprintf("The status of %s contradicts itself: %s beside %s.", a.Object, m.Claim, m.Against)
		a.Advice = "Check the real resource, and make whatever reads this status use the condition."
		a.Fix = "Derive the field from the condition, and write both in one update. Reading the object again between two changes drops the first."
	case statusLacksWrite:
		a.Summary = fmt.Sprintf("%s shows %s, because the write of %s was rejected and never retried.", a.Object, m.Claim, m.Against)
		a.observe("Status shows %s, and the rejected write had %s.", m.Claim, m.Against)
	}
	a.explainLostWrite(m)
}

func (a account) explainLostWrite(m *mismatchState) {
	if m.Lost == nil {
		if a.object.counts().Conflicts > 0 {
			a.infer("Its conflicts are not the cause: no write to status was left without a retry.")
		}
		return
	}
	a.Cause = model.CauseLostWrite
	if m.Lost.Writer != "" {
		a.Writers = append(a.Writers, m.Lost.Writer)
	}
	a.observe("A write to status was rejected%s, and none has followed.", when(m.Lost.Time))
	if m.Fault != statusLacksWrite {
		a.Summary = strings.TrimSuffix(a.Summary, ".") + ", after a rejected status write was never retried."
		a.infer("That write most likely held the right status.")
	}
	a.Fix = "Return the error from the status update, or requeue, so that a rejected write is made again."
}
