package parse

import (
	"bytes"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

// frameworkLine is what a line tells in the forms of an operator framework other than
// controller-runtime. Each framework has a file: kopf, the Java Operator SDK and kube-rs.
type frameworkLine struct {
	// object has no name if the line is in none of those forms.
	object reference
	// said is the framework's own message, or nil if the operator worded the line.
	said *frameworkMessage
	// cause is the error, where the message holds more than that.
	cause []byte
}

// frameworkMessage is a fixed string of a framework, and what it means.
type frameworkMessage struct {
	text   string
	action model.Action
}

// findMessage returns the first of messages that text holds, or nil.
func findMessage(messages []frameworkMessage, text []byte) *frameworkMessage {
	text = text[:min(len(text), maxMention)]
	at := slices.IndexFunc(messages, func(m frameworkMessage) bool { return bytes.Contains(text, []byte(m.text)) })
	if at < 0 {
		return nil
	}
	return &messages[at]
}

// readFramework fills l.framework. It runs before keys get their roles, since it may add one.
func (l *line) readFramework() {
	if l.framework = (frameworkLine{}); l.Format.IsKlog() || l.IsEvent {
		return
	}
	if l.readKubeRS() || l.readJavaSDK() || l.readKopf() {
		// These loggers are classes and modules. One pass uses several, so they name no controller.
		l.Logger, l.framework.object.inMessage = nil, true
	} else {
		l.framework = frameworkLine{}
	}
}

// classifyByFramework sets the action of a framework's own message, and reports whether the line is one.
func (l *line) classifyByFramework() bool {
	said := l.framework.said
	if said == nil {
		return false
	}
	l.action, l.phrase = said.action, l.phrase[:0]
	if said == &kopfOtherFailure && l.givesUp {
		l.action = model.ActionTerminal
	}
	if l.action == model.ActionStep && len(l.targets) > 0 {
		l.action = model.ActionError
	}
	if l.action != model.ActionStep && !l.hasPass() {
		l.phrase = append(l.phrase, said.text...)
	}
	return true
}

// between returns the text from the first opening up to the next closing, or nil.
func between(text []byte, opening, closing string) []byte {
	_, text, _ = bytes.Cut(text, []byte(opening))
	if text, _, found := bytes.Cut(text, []byte(closing)); found {
		return text
	}
	return nil
}
