package detect

import (
	"fmt"

	"github.com/loopwatch/loopwatch/internal/format"
	"github.com/loopwatch/loopwatch/internal/model"
)

func (o *object) explainConflict(e *episode, incident *model.Incident) {
	cause, writers := e.conflictCause()
	incident.Cause, incident.Writers = cause, append(incident.Writers, writers...)
	lost := fmt.Sprintf("%s to %s rejected%s", format.Plural(e.Count, "write"), o.identity, over(e))
	switch {
	case cause == model.CauseCompetingWriter:
		incident.Summary = fmt.Sprintf("%s: %s both write it.", lost, format.List(writers, 3))
		incident.Advice = "Decide which of them owns the object, and pause the other or take the object out of its scope."
	case cause == model.CauseDuplicateReplica:
		incident.Summary = fmt.Sprintf("%s: pods %s take turns reconciling it.", lost, format.List(writers, 2))
		incident.Advice = "Scale the operator to one replica, or turn on its leader election."
	case cause == model.CauseStaleCache:
		incident.Summary = lost + "; the retry went through, so it most likely lost to the controller's own earlier write."
	default:
		incident.Summary = lost + "; the logs do not show who else writes it."
		incident.Advice = "Find the other writer among the object's managedFields: kubectl get -o yaml --show-managed-fields."
	}
	if incident.Severity == model.SeverityInfo {
		incident.Advice = "Nothing to do: a rejected write that is retried is how Kubernetes keeps writers from overwriting each other."
	}
}

func (o *object) explainHotLoop(e *episode, incident *model.Incident) {
	incident.Cause = model.CauseUnknown
	incident.Summary = fmt.Sprintf("%s reconciled %s%s, far more often than polling would.", o.identity, format.Plural(e.Count, "time"), over(e))
	incident.Advice = "See what changes between passes with kubectl get -o yaml --watch, on the object and its children."
}

// over gives an episode's length and rate, as far as they are known.
func over(e *episode) string {
	rate := e.perMinute()
	if rate == nil {
		return ""
	}
	return fmt.Sprintf(" in %s (%s)", format.Duration(e.Last.Sub(e.First)), format.Rate(*rate))
}
