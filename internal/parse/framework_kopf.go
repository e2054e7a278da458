package parse

import (
	"bytes"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/logline"
)

// kopfMessages follow "Handler 'name' ". Any other at the error level is kopfFailure.
var kopfMessages = []frameworkMessage{
	{"succeeded", model.ActionSuccess},
	{"is invoked", model.ActionStart},
	{"failed permanently", model.ActionTerminal},
	{"will stop", model.ActionTerminal},
	{"Will stop", model.ActionTerminal},
	{"but will time out", model.ActionTerminal},
	{"but will exceed", model.ActionTerminal},
	{"has timed out", model.ActionTerminal},
	{"has exceeded", model.ActionTerminal},
	{"has unfinished sub-handlers", model.ActionStep},
	{"is cancelled", model.ActionStep},
}

var (
	kopfFailure = frameworkMessage{"handler failed", model.ActionFailure}
	// kopfOtherFailure is in words that are not listed here, which may still say that it gives up.
	kopfOtherFailure = kopfFailure
	kopfRetries      = [][]byte{[]byte("failed temporarily"), []byte("failed with an exception")}
	// A timer runs as often as its author chose, so its clean runs are not counted as passes.
	kopfTimerSuccess = frameworkMessage{"timer succeeded", model.ActionAchieved}
	kopfStep         = frameworkMessage{action: model.ActionStep}

	kopfHandlers = [...]string{"Handler '", "Timer '", "Daemon '"}
)

// readKopf reads the "[shop/cart] " or "[cart] " that kopf puts before a message, or the
// reference in its JSON. Other Python and Java operators write the first form too.
func (l *line) readKopf() bool {
	f, message := &l.framework, l.Message
	var tag []byte
	if len(message) > 0 && message[0] == '[' {
		tag, message, _ = bytes.Cut(message[1:], []byte("] "))
	}
	handler, rest := cutKopfHandler(message)
	isKopf := handler != nil && l.Logger == nil || bytes.HasPrefix(l.Logger, []byte("kopf."))
	switch {
	case handler != nil && l.readKopfReference(), l.isKopfJSON() && l.readKopfReference():
		isKopf = true
	case isKopf && tag != nil:
		f.object.namespace = statedEmpty
		f.object.setPath(tag)
	case l.Format.IsColumnar():
		if f.object.setPath(tag); !isNamespacedName(&f.object) || !isObjectName(f.object.name) {
			return false
		}
	}
	if !f.object.valid() {
		return false
	}
	l.Message, f.object.ofKubernetes = message, isKopf
	if handler != nil && isKopf {
		l.readKopfOutcome(handler, rest)
	} else if isKopf && bytes.Contains(message, []byte(" is processed: ")) {
		f.said = &kopfStep // It sums up what the handlers have already said.
	}
	return true
}

func (l *line) isKopfJSON() bool {
	return l.Format.String() == "json" && l.Field("object") != nil && bytes.Contains(l.Field("object"), []byte(`"uid"`)) &&
		bytes.Contains(l.Field("object"), []byte(`"apiVersion"`)) && l.Field("message") != nil && l.Field("type") == nil
}

// readKopfReference tries each field, since the key is a setting.
func (l *line) readKopfReference() bool {
	for _, field := range l.Fields {
		if field.Value[0] != '{' {
			continue
		}
		ref := reference{namespace: statedEmpty}
		if l.readMembers(&ref, field.Value); ref.valid() && ref.kind != nil {
			l.framework.object = ref
			return true
		}
	}
	return false
}

// cutKopfHandler returns the quoted name in "Handler 'create' succeeded.", and what follows it.
func cutKopfHandler(message []byte) (handler, rest []byte) {
	for _, opening := range kopfHandlers {
		if len(message) > len(opening) && string(message[:len(opening)]) == opening {
			if handler, rest, found := bytes.Cut(message[len(opening):], []byte("' ")); found && len(handler) > 0 && isHandlerName(handler) {
				return handler, rest
			}
		}
	}
	return nil, nil
}

func isHandlerName(name []byte) bool {
	return len(name) <= model.MaxName && !bytes.ContainsAny(name, "\"\\")
}

// readKopfOutcome reads what became of a handler. kopf retries each handler on its own, so each
// counts as a controller: one's success must not end another's failures.
func (l *line) readKopfOutcome(handler, text []byte) {
	f := &l.framework
	l.Fields = append(l.Fields, logline.Field{Key: []byte("controller"), Value: slices.Concat([]byte(`"`), handler, []byte(`"`))})
	own, cause, _ := bytes.Cut(text, []byte(": "))
	f.said, f.cause = findMessage(kopfMessages, own), firstLine(cause)
	isTimer := !bytes.HasPrefix(l.Message, []byte(kopfHandlers[0]))
	switch {
	case f.said == nil && !containsAny(own, kopfRetries) && (l.Failed || f.cause != nil && (l.IsWarning() || bytes.Contains(own, []byte("retry")))):
		f.said = &kopfOtherFailure
	case (f.said == nil || !f.said.action.Fails()) && (l.Failed || bytes.HasPrefix(own, []byte("failed"))):
		f.said = &kopfFailure
	case f.said == nil, isTimer && f.said.action == model.ActionStart:
		f.said = &kopfStep
	case isTimer && f.said.action == model.ActionSuccess:
		f.said = &kopfTimerSuccess
	}
}
