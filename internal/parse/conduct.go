package parse

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/model"
)

// provesOperator reports whether only an operator writes such a line. It is stricter than
// lineStats.fromController: an API server also starts controllers and waits for caches.
func (l *line) provesOperator() bool {
	switch {
	case l.has(RoleControllerKind), l.showsCleanPass(), bytes.HasPrefix(l.Logger, []byte(runtimeLogger)):
		return true
	case l.object.name != nil && (l.hasPass() || l.action == model.ActionFailure):
		return true
	case l.opening.form != formStartUp:
		return false
	}
	return l.has(RoleController) || string(l.Logger) == setupLogger || string(l.opening.text) == awaitingLease
}

func (l *line) showsOutcomes() bool {
	return l.object.name != nil && l.action.Frames()
}

// startsWorkers reports whether the line says that a controller is about to reconcile all its objects.
func (l *line) startsWorkers() bool {
	return l.opening.form == formStartUp && string(l.opening.text) == startingWorkers && (l.Format.IsKlog() || l.provesOperator())
}

// noteWorkers records the start of a controller's workers, if the line tells of one.
func (s *stream) noteWorkers(l *line, at model.Time) {
	if !l.startsWorkers() {
		return
	}
	controller := l.value(RoleController)
	if controller == nil {
		controller = ownLogger(l.Logger)
	}
	s.reach(model.Milestone{At: int64(at), Controller: clean(controller, model.MaxName)})
}

func (s *stream) reach(milestone model.Milestone) {
	if milestone.At != 0 {
		s.Conduct.Add(model.Conduct{Milestones: []model.Milestone{milestone}})
	}
}
