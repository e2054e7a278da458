package detect

import (
	"fmt"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
)

func (o *object) explainConflict(e *episode, incident *model.Incident) {
	cause, writers := e.conflictCause()
	incident.Cause, incident.Writers = cause, append(incident.Writers, writers...)
	incident.Summary = fmt.Sprintf("%d writes to %s were rejected (%s): %s.", e.Count, o.identity, cause, strings.Join(writers, ", "))
	incident.Advice = "Find the other writer."
}

func (o *object) explainHotLoop(incident *model.Incident) {
	incident.Cause = model.CauseUnknown
	incident.Summary = fmt.Sprintf("%s is in a loop.", o.identity)
	incident.Advice = "Find what changes."
}
