package parse

import (
	"bytes"
	"slices"

	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse/conflict"
	"github.com/loopwatch/loopwatch/internal/text/wording"
)

// maxPhrase bounds the wording that a signature keeps, in bytes.
const maxPhrase = 120

// classify sets the line's action. For a line without a pass id it also sets the phrase, which
// tells the different messages of one pass apart.
func (l *line) classify() {
	action, about := l.actionOfPhrase()
	byPhrase := action != model.ActionStep && about != subjectUnclear
	switch {
	case l.IsEvent:
		action, byPhrase = l.actionOfEvent(action), false
	case action == model.ActionPanic:
	case l.givesUp || isTerminalError(l.value(RoleError)) || l.Failed && wrapsTerminalError(l.Message):
		action = model.ActionTerminal
	case action == model.ActionFailure:
	case action == model.ActionSuccess && !l.Failed && len(l.targets) == 0 && slices.Contains(frameworkSuccesses, string(l.Message)):
		action = model.ActionEnd
	case action == model.ActionSuccess && l.Failed && !l.mentionsTrouble():
	case l.retries && l.reportsTrouble() && !l.hasPass():
		action, byPhrase = model.ActionFailure, false
	case l.Failed || len(l.targets) > 0 || l.failsQuietly(action):
		action, byPhrase = model.ActionError, false
	}
	if action.Fails() && action != model.ActionPanic && len(l.targets) == 0 && !l.object.deleted && l.saysObjectIsGone() {
		if action = model.ActionStep; l.opening.action == model.ActionFailure && byPhrase {
			action = model.ActionEnd
		}
	}
	l.action, l.phrase = action, l.phrase[:0]
	switch {
	case action == model.ActionStep || l.hasPass():
	case byPhrase && action != model.ActionError:
		// One pass may log both "Reconciling" and "Reconciling Widget". They get different
		// phrases so that they are not counted as two passes.
		if l.phrase = append(l.phrase, l.opening.text...); about == subjectOwnKind {
			l.phrase = append(l.phrase, " kind"...)
		}
	default:
		l.phrase = append(l.phrase, cut(l.wordingOf(l.Message), maxPhrase)...)
	}
}

func isTerminalError(text []byte) bool {
	return bytes.HasPrefix(text, terminalError) || wrapsTerminalError(text) ||
		slices.ContainsFunc(terminalErrorSuffixes, func(suffix []byte) bool { return bytes.HasSuffix(text, suffix) })
}

// wrapsTerminalError looks for the start of a clause, since "not a terminal error: " says the opposite.
func wrapsTerminalError(text []byte) bool {
	for {
		before, after, found := bytes.Cut(text, terminalError)
		if !found {
			return false
		}
		before = bytes.TrimRight(before, " \t")
		if len(before) > 0 && bytes.IndexByte([]byte(":,;[(=*\"\n"), before[len(before)-1]) >= 0 && bytes.HasPrefix(after, []byte(":")) {
			return true
		}
		text = after
	}
}

// actionOfPhrase returns the action that the opening phrase stands for, given its subject. If
// the subject names the object's kind, it records that kind in the object.
func (l *line) actionOfPhrase() (model.Action, phraseSubject) {
	action, rest := l.opening.action, l.subject
	switch action {
	case model.ActionStep, model.ActionPanic:
		return action, subjectNone
	case model.ActionAchieved:
		_, rest, _ = bytes.Cut(bytes.TrimSpace(rest), []byte(" ")) // Skip the verb.
	default:
	}
	if l.opening.form == formNaming && !l.object.inMessage {
		return model.ActionStep, subjectNone
	}
	l.takeSyncedKind()
	about, kind := l.subjectOf(rest)
	if l.opening.form == formShort && about == subjectUnclear {
		return model.ActionStep, about
	}
	if about == subjectUnclear && kind != nil && l.object.bareKey {
		about = subjectOther // The key gave the kind, and this is a different one.
	}
	switch about {
	case subjectOther:
		return actionOfPart(action), about
	case subjectUnclear:
		if l.object.kind == nil && l.object.hint == nil && action == model.ActionMaybeStart {
			l.object.hint = kind
		}
		return l.actionIfUnclear(action), about
	default:
		if l.object.kind == nil && kind != nil {
			l.object.kind, l.object.hint = kind, nil
		}
		if action == model.ActionMaybeStart && l.opening.form != formShort {
			action = model.ActionStart
		}
		return action, about
	}
}

// takeSyncedKind reads the kind in `"Finished syncing deployment" deployment="shop/cart"`, as
// Kubernetes' own controllers write it. In other messages, a built-in type is taken to be a
// child of the object.
func (l *line) takeSyncedKind() {
	object := &l.object
	if object.kind != nil || !l.Format.IsKlog() || l.opening.action == model.ActionMaybeStart || !bytes.HasSuffix(l.opening.text, []byte(syncVerb)) {
		return
	}
	noun := leadingWord(bytes.TrimLeft(l.subject, " "))
	isQueueKey := string(object.key) == "key" && !l.opening.action.Fails()
	if builtin, found := kube.BuiltinNamed(string(noun)); found && (isQueueKey || bytes.EqualFold(object.key, noun)) {
		object.kind, object.hint = []byte(builtin.Kind), nil
	}
}

// actionOfPart returns the action of a phrase that is about only a part of the pass.
func actionOfPart(action model.Action) model.Action {
	if action == model.ActionFailure {
		return model.ActionError
	}
	return model.ActionStep
}

// actionIfUnclear returns the action of a phrase that may be about the whole pass or a part.
func (l *line) actionIfUnclear(action model.Action) model.Action {
	switch action {
	case model.ActionStart, model.ActionMaybeStart:
		return model.ActionMaybeStart
	case model.ActionEnd, model.ActionSuccess:
		if l.hasPass() {
			return model.ActionStep
		}
		return model.ActionEnd // Without ids, this line may be the only sign of the pass.
	case model.ActionAchieved:
		return action
	default:
		return actionOfPart(action)
	}
}

// actionOfEvent returns the action of a logged Kubernetes Event. An Event is logged late and
// repeats what the pass has said, so it never starts or ends a pass.
func (l *line) actionOfEvent(action model.Action) model.Action {
	if string(l.Field("type")) == `"Warning"` || len(l.targets) > 0 {
		return model.ActionStep
	}
	reason := l.Field("reason")
	if action == model.ActionSuccess || action == model.ActionAchieved || bytes.Contains(reason, []byte("Succe")) ||
		bytes.Contains(l.head, []byte("successful")) && !bytes.Contains(l.head, []byte("unsuccessful")) ||
		bytes.Contains(l.head, []byte("succeeded")) {
		return model.ActionAchieved
	}
	return model.ActionStep
}

// reportsTrouble reports whether the line mentions an error. A retry without one is only
// waiting for something.
func (l *line) reportsTrouble() bool { return l.Failed || l.mentionsTrouble() }

// mentionsTrouble leaves out the level, which some operators set to error for good news too.
func (l *line) mentionsTrouble() bool {
	return l.has(RoleError) || len(l.targets) > 0 ||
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

// isObject reports whether the target of an API error is the line's own object.
func (l *line) isObject(target conflict.Target) bool {
	object := &l.object
	switch {
	case !bytes.Equal(target.Name, object.name):
		return false
	case object.kind == nil:
		return !isBuiltin(target.Resource) || l.controllerNamedFor(target.Resource)
	case object.group != nil && len(target.Group) > 0 && !bytes.Equal(object.group, target.Group):
		return false
	}
	return bytes.EqualFold(target.Resource, object.kind) || kube.IsResourceOf(string(target.Resource), string(object.kind))
}

// wordingOf returns text without its variable parts, which include the names in this line.
func (l *line) wordingOf(text []byte) string {
	names := []string{string(l.object.name), string(l.object.namespace)}
	for _, target := range l.targets {
		names = append(names, string(target.Name))
	}
	return wording.Of(clean(text, model.MaxText), names...)
}
