package parse

import (
	"bytes"
	"slices"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse/conflict"
	"github.com/loopwatch/loopwatch/internal/wording"
)

// maxMark bounds the wording kept in a voice.
const maxMark = 120

// classify decides what happened to the line's object, and marks the wording.
func (l *line) classify(words *lexicon) {
	event, about := l.eventOfPhrase()
	byPhrase := event != model.EventStep && about != topicUnclear
	switch {
	case len(l.targets) > 0:
		if event != model.EventFailure {
			event, byPhrase = model.EventError, false
		}
	case isEventLogger(l.Logger):
		event = eventOfRecorded(event)
	case event == model.EventPanic:
	case l.isTerminal(words):
		event = model.EventTerminal
	case l.Failed && event != model.EventFailure:
		event, byPhrase = model.EventError, false
	}
	if event.Fails() && event != model.EventPanic && len(l.targets) == 0 && l.saysObjectIsGone() {
		if event = model.EventStep; l.opening.event == model.EventFailure && byPhrase {
			event = model.EventEnd
		}
	}
	l.event, l.mark = event, l.mark[:0]
	switch {
	case event == model.EventStep || l.hasPass():
	case byPhrase && event != model.EventError:
		// The framework's bare phrase and the operator's own may both stand in one pass.
		if l.mark = append(l.mark, l.opening.text...); about == topicOwnKind {
			l.mark = append(l.mark, " kind"...)
		}
	default:
		l.mark = append(l.mark, cut(l.wordingOf(l.Message), maxMark)...)
	}
}

// eventOfPhrase weighs the message's opening phrase against what follows it, and notes
// what that tells about the object's kind.
func (l *line) eventOfPhrase() (model.Event, topic) {
	event, rest := l.opening.event, l.Message[len(l.opening.text):]
	switch event {
	case model.EventStep, model.EventPanic:
		return event, topicNone
	case model.EventAchieved:
		_, rest, _ = bytes.Cut(bytes.TrimSpace(rest), []byte(" ")) // the verb
	default:
	}
	about, kind := l.topicOf(rest)
	switch about {
	case topicOther:
		return eventOfPart(event), about
	case topicUnclear:
		if l.object.kind == nil && l.object.hint == nil && event == model.EventMaybeStart {
			l.object.hint = kind
		}
		return l.eventIfUnclear(event), about
	default:
		if l.object.kind == nil && kind != nil {
			l.object.kind, l.object.hint = kind, nil
		}
		if event == model.EventMaybeStart {
			event = model.EventStart
		}
		return event, about
	}
}

// eventOfPart is what a phrase means when it is about a part of the pass.
func eventOfPart(event model.Event) model.Event {
	if event == model.EventFailure {
		return model.EventError
	}
	return model.EventStep
}

// eventIfUnclear is what a phrase means when it may be about a part of the pass.
func (l *line) eventIfUnclear(event model.Event) model.Event {
	switch event {
	case model.EventStart, model.EventMaybeStart:
		return model.EventMaybeStart
	case model.EventEnd, model.EventSuccess:
		if l.hasPass() {
			return model.EventStep
		}
		return model.EventEnd // without ids it may be all that shows the pass
	case model.EventAchieved:
		return event
	default:
		return eventOfPart(event)
	}
}

// eventOfRecorded is what a Kubernetes event means. It is logged late and repeats what
// the pass has said, so it proves no pass.
func eventOfRecorded(event model.Event) model.Event {
	if event == model.EventSuccess || event == model.EventAchieved {
		return model.EventAchieved
	}
	return model.EventStep
}

func (l *line) isTerminal(words *lexicon) bool {
	return bytes.HasPrefix(l.value(RoleError), []byte("terminal error")) ||
		slices.ContainsFunc(words.terminal, func(text []byte) bool { return bytes.Contains(l.head, text) })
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
