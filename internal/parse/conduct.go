package parse

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/model"
)

// provesOperator reports whether only an operator writes such a line. It is stricter than
// lineStats.fromController: an API server also starts controllers and waits for caches.
func (l *line) provesOperator() bool {
	switch {
	case l.has(RoleControllerKind), l.framework.object.ofKubernetes, l.showsCleanPass(), bytes.HasPrefix(l.Logger, []byte(runtimeLogger)):
		return true
	case l.object.name != nil && (l.hasPass() || l.action == model.ActionFailure && !l.isLooseFailure()):
		return true
	case l.opening.form != formStartUp:
		return false
	}
	return l.has(RoleController) || string(l.Logger) == setupLogger || string(l.opening.text) == awaitingLease
}

// isLooseFailure reports whether any program could have written the line's failure, as with
// "error syncing repo a/b", "failed to send, giving up", or any error beside a name.
func (l *line) isLooseFailure() bool {
	if !l.action.Fails() || l.action == model.ActionPanic || l.hasPass() || l.pointsAtKubernetes() || len(l.targets) > 0 || l.says(requeueWords) {
		return false
	}
	// A kind has a capital, and a payment that is reconciled has none.
	if kind := l.object.kind; len(kind) > 0 {
		return kind[0] >= 'a' && len(l.object.group) == 0 && !isBuiltin(kind)
	}
	// Only a phrase that is about the whole pass is the line's phrase.
	if l.opening.action != model.ActionFailure || !bytes.HasPrefix(l.phrase, l.opening.text) {
		return true
	}
	if bytes.Contains(l.opening.text, []byte(reconcileStem)) {
		return !bytes.Equal(bytes.TrimSuffix(l.phrase, []byte(" kind")), l.opening.text)
	}
	if l.opening.form == formShort {
		return true // Anything may be processed.
	}
	// Much else is synced, so nothing but the queue's key may follow.
	subject := bytes.TrimLeft(l.subject, ` "'`)
	return len(subject) > 0 && (!l.object.inMessage || !bytes.HasPrefix(subject, l.object.namespace))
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
