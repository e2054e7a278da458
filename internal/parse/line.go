package parse

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse/conflict"
	"github.com/loopwatch/loopwatch/internal/text/jsonscan"
	"github.com/loopwatch/loopwatch/internal/text/logline"
)

// maxMessageHead is how much of a message is searched for phrases.
const maxMessageHead = 160

// line is one record and what the parser has found in it. A Parser reuses one for all records.
type line struct {
	logline.Entry
	targets []conflict.Target
	// framework is what kopf, kube-rs or the Java Operator SDK tells in the line.
	framework frameworkLine
	// roles holds the role of each field. first holds, for each role, the index plus one of
	// its first field, or zero.
	roles []Role
	first [roleCount]int
	// values caches the unescaped text of those first fields.
	values [roleCount][]byte
	// head is the start of the message in lower case, and opening the phrase it begins with.
	head    []byte
	opening knownPhrase
	// tag is the text before that phrase, and subject the text after it.
	tag, subject []byte
	// number and numbered are the "12" and the object in "Reconciliation #12
	// Widget(shop/cart)".
	number, numbered []byte
	// retries and givesUp are true if the message says that a failure will or will not be
	// retried.
	retries, givesUp bool

	// object is what the line is about. Its name is nil if the line names nothing.
	object reference
	action model.Action
	phrase []byte
	// sign is what the line tells about the process, if anything.
	sign model.Sign
}

// read decodes text and finds its object and action. The caller must have set l.targets.
func (l *line) read(text []byte, words *vocabularyIndex) {
	l.Decode(text)
	l.readFramework()
	l.assignRoles(words)
	l.readOpening(words)
	if l.object = l.findObject(); l.object.name == nil && l.tellsOfDeletion() {
		l.object = l.deletedObject()
	}
	if l.object.name != nil && !l.classifyByFramework() {
		l.classify()
	}
	l.sign = l.findSign()
}

func (l *line) assignRoles(words *vocabularyIndex) {
	l.roles, l.first, l.values = l.roles[:0], [roleCount]int{}, [roleCount][]byte{}
	for i, field := range l.Fields {
		role := words.role(field.Key)
		if !role.accepts(field.Value) || role == RoleController && l.isWebController(field.Value) {
			role = roleNone
		}
		l.roles = append(l.roles, role)
		if l.first[role] == 0 {
			l.first[role] = i + 1
		}
	}
}

// isWebController knows the request lines of Rails and its like: controller=OrdersController action=show.
func (l *line) isWebController(value []byte) bool {
	return bytes.HasSuffix(value, []byte(`Controller"`)) && l.Field("action") != nil && l.Field("namespace") == nil
}

func (r Role) accepts(value []byte) bool {
	switch r {
	case RoleRequest, RoleReference:
		return value[0] == '"' || value[0] == '{'
	case RolePassNumber:
		return isCounter(jsonscan.Bare(value))
	case RoleGVK:
		return value[0] == '"' || value[0] == '{'
	case RoleError, RolePassID:
		return string(value) != "null" && string(value) != `""`
	default:
		return value[0] == '"'
	}
}

func (l *line) has(role Role) bool { return l.first[role] > 0 }

// value returns the text of the first field in a role, or nil.
func (l *line) value(role Role) []byte {
	if l.has(role) && l.values[role] == nil {
		l.values[role] = l.Text(l.Fields[l.first[role]-1].Value)
	}
	return l.values[role]
}

// shortText returns the text of a value that may be a name, or nil if it is too long for one.
// This avoids unescaping a huge value each time it is looked at.
func (l *line) shortText(value []byte) []byte {
	if len(value) > model.MaxText {
		return nil
	}
	return l.Text(value)
}

// errorText returns the error field's text, or else the error in the message.
func (l *line) errorText() []byte {
	if l.has(RoleError) {
		return l.value(RoleError)
	}
	if l.framework.cause != nil {
		return l.framework.cause
	}
	// In "Error updating a/b, will retry: no room", the error is what follows the colon.
	if _, cause, found := bytes.Cut(l.subject, []byte(": ")); found && len(cause) > 0 && l.opening.action.Fails() {
		return cause
	}
	return l.Message
}

// hasPass reports whether the line has a pass id. Many programs count iterations, so a plain
// number counts as an id only in a controller's line.
func (l *line) hasPass() bool {
	return l.has(RolePassID) || l.number != nil || l.has(RolePassNumber) && (l.has(RoleController) || isControllerLogger(l.Logger))
}
