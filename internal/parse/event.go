package parse

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse/conflict"
	"github.com/loopwatch/loopwatch/internal/text/wording"
)

// maxMark bounds the wording kept in a signature.
const maxMark = 120

// classify decides what happened to the line's object, and marks the wording.
func (l *line) classify() {
	event, about := l.eventOfPhrase()
	byPhrase := event != model.ActionStep && about != topicUnclear
	switch {
	case l.Recorded:
		event, byPhrase = l.eventOfRecorded(event), false
	case event == model.ActionPanic:
	case l.givesUp || isTerminalError(l.value(RoleError)):
		event = model.ActionTerminal
	case event == model.ActionFailure:
	case event == model.ActionSuccess && !l.Failed && len(l.targets) == 0 && isFrameworkSuccess(l.Message):
		event = model.ActionEnd
	case l.retries && l.tellsOfTrouble() && !l.hasPass():
		event, byPhrase = model.ActionFailure, false
	case l.Failed || len(l.targets) > 0:
		event, byPhrase = model.ActionError, false
	}
	if event.Fails() && event != model.ActionPanic && len(l.targets) == 0 && l.saysObjectIsGone() {
		if event = model.ActionStep; l.opening.event == model.ActionFailure && byPhrase {
			event = model.ActionEnd
		}
	}
	l.event, l.mark = event, l.mark[:0]
	switch {
	case event == model.ActionStep || l.hasPass():
	case byPhrase && event != model.ActionError:
		// The framework's bare phrase and the operator's own may both stand in one pass.
		if l.mark = append(l.mark, l.opening.text...); about == topicOwnKind {
			l.mark = append(l.mark, " kind"...)
		}
	default:
		l.mark = append(l.mark, cut(l.wordingOf(l.Message), maxMark)...)
	}
}

func isTerminalError(text []byte) bool {
	return bytes.HasPrefix(text, []byte("terminal error")) || bytes.HasSuffix(text, []byte("in terminal condition"))
}

// isFrameworkSuccess knows controller-runtime's own closing lines. They follow any pass
// that returns no error, even one that has put a failure in status, so they claim nothing.
func isFrameworkSuccess(message []byte) bool {
	return string(message) == "Reconcile successful" || string(message) == "Successfully Reconciled"
}

// eventOfPhrase weighs the message's opening phrase against what follows it, and notes
// what that tells about the object's kind.
func (l *line) eventOfPhrase() (model.Action, topic) {
	event, rest := l.opening.event, l.subject
	switch event {
	case model.ActionStep, model.ActionPanic:
		return event, topicNone
	case model.ActionAchieved:
		_, rest, _ = bytes.Cut(bytes.TrimSpace(rest), []byte(" ")) // the verb
	default:
	}
	if l.opening.form == formNaming && !l.object.inMessage {
		return model.ActionStep, topicNone
	}
	l.takeSyncedKind()
	about, kind := l.topicOf(rest)
	if l.opening.form == formShort && about == topicUnclear {
		return model.ActionStep, about
	}
	if about == topicUnclear && kind != nil && l.object.bareKey {
		about = topicOther // the key has told the kind, and this is another
	}
	switch about {
	case topicOther:
		return eventOfPart(event), about
	case topicUnclear:
		if l.object.kind == nil && l.object.hint == nil && event == model.ActionMaybeStart {
			l.object.hint = kind
		}
		return l.eventIfUnclear(event), about
	default:
		if l.object.kind == nil && kind != nil {
			l.object.kind, l.object.hint = kind, nil
		}
		if event == model.ActionMaybeStart && l.opening.form != formShort {
			event = model.ActionStart
		}
		return event, about
	}
}

// takeSyncedKind reads the kind in `"Finished syncing deployment" deployment="shop/cart"`,
// as Kubernetes' own controllers write it. Elsewhere a built-in type is a child's.
func (l *line) takeSyncedKind() {
	object := &l.object
	if object.kind != nil || !l.Format.IsKlog() || l.opening.event == model.ActionMaybeStart || !bytes.HasSuffix(l.opening.text, []byte("syncing")) {
		return
	}
	noun := leadingWord(bytes.TrimLeft(l.subject, " "))
	isQueueKey := string(object.key) == "key" && !l.opening.event.Fails()
	if builtin, found := kube.BuiltinNamed(string(noun)); found && (isQueueKey || bytes.EqualFold(object.key, noun)) {
		object.kind, object.hint = []byte(builtin.Kind), nil
	}
}

// eventOfPart is what a phrase means when it is about a part of the pass.
func eventOfPart(event model.Action) model.Action {
	if event == model.ActionFailure {
		return model.ActionError
	}
	return model.ActionStep
}

// eventIfUnclear is what a phrase means when it may be about a part of the pass.
func (l *line) eventIfUnclear(event model.Action) model.Action {
	switch event {
	case model.ActionStart, model.ActionMaybeStart:
		return model.ActionMaybeStart
	case model.ActionEnd, model.ActionSuccess:
		if l.hasPass() {
			return model.ActionStep
		}
		return model.ActionEnd // without ids it may be all that shows the pass
	case model.ActionAchieved:
		return event
	default:
		return eventOfPart(event)
	}
}

// eventOfRecorded is what a Kubernetes event means. It is logged late and repeats what
// the pass has said, so it proves no pass.
func (l *line) eventOfRecorded(event model.Action) model.Action {
	if string(l.Field("type")) == `"Warning"` || len(l.targets) > 0 {
		return model.ActionStep
	}
	reason := l.Field("reason")
	if event == model.ActionSuccess || event == model.ActionAchieved || bytes.Contains(reason, []byte("Succe")) ||
		bytes.Contains(l.head, []byte("successful")) && !bytes.Contains(l.head, []byte("unsuccessful")) ||
		bytes.Contains(l.head, []byte("succeeded")) {
		return model.ActionAchieved
	}
	return model.ActionStep
}

// tellsOfTrouble tells a retry after a failure from one that only waits for something.
func (l *line) tellsOfTrouble() bool {
	return l.Failed || l.has(RoleError) || len(l.targets) > 0 ||
		bytes.Contains(l.head, []byte("error")) || bytes.Contains(l.head, []byte("fail"))
}

// saysObjectIsGone reports whether the error is that the object itself was not found,
// as against a Secret or another dependency of the same name.
func (l *line) saysObjectIsGone() bool {
	before, _, found := bytes.Cut(l.errorText(), []byte(" not found"))
	if !found {
		return false
	}
	missing, found := conflict.Before(before)
	return found && l.isObject(missing)
}

// isObject reports whether an API error's target is the line's own object.
func (l *line) isObject(target conflict.Target) bool {
	object := &l.object
	switch {
	case !bytes.Equal(target.Name, object.name):
		return false
	case object.kind == nil:
		return !isBuiltin(target.Resource) || l.ownerNamed(target.Resource)
	case object.group != nil && len(target.Group) > 0 && !bytes.Equal(object.group, target.Group):
		return false
	}
	return bytes.EqualFold(target.Resource, object.kind) || kube.IsResourceOf(string(target.Resource), string(object.kind))
}

// wordingOf returns text without what varies, the names in this line included.
func (l *line) wordingOf(text []byte) string {
	names := []string{string(l.object.name), string(l.object.namespace)}
	for _, target := range l.targets {
		names = append(names, string(target.Name))
	}
	return wording.Of(clean(text, model.MaxText), names...)
}
