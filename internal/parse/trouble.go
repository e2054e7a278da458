package parse

import (
	"bytes"
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

// This file reads what a line's level does not tell: whether it reports a failure, and
// whether that will be retried.

// errorValue returns the error field's text, or nil if that says there was no error.
func (l *line) errorValue() []byte {
	switch value := l.value(RoleError); string(value) {
	case "", "<nil>", "nil", "null", "none", "None", "false", "0":
		return nil
	default:
		return value
	}
}

// isNotice reports whether a line at the error level only passes a warning on, as libraries
// do that write to the error stream.
func (l *line) isNotice() bool {
	if !l.Failed || len(l.targets) > 0 || l.opening.action.Fails() {
		return false
	}
	if err := l.errorValue(); err != nil && !bytes.Equal(err, l.Message) {
		return false
	}
	label := bytes.TrimLeft(l.head[decorationLength(l.head):], "[")
	if !noticeLabels.opens(label) && !bytes.Contains(l.Message, []byte(deprecated)) {
		return false
	}
	return !failureWords.in(appendLower(nil, l.Message))
}

// failsQuietly reports whether a controller's line below the error level tells of a failure.
// One that requeues without returning its error may log nothing else.
func (l *line) failsQuietly(action model.Action) bool {
	if l.Failed || action == model.ActionSuccess || action == model.ActionAchieved {
		return false
	}
	err := l.errorValue()
	own, _, _ := bytes.Cut(l.head, []byte(": "))
	if err == nil && len(own) < len(l.head) && (failureOpenings.opens(own) || bytes.HasSuffix(own, []byte(" failed"))) {
		err = l.Message[len(own)+len(": "):]
	}
	if len(err) == 0 || isDigit(err[0]) && len(err) < len("404") { // "Error count: 0"
		return false
	}
	if action != model.ActionEnd && !l.retries && !failureWords.in(l.head) {
		return false
	}
	// A web framework has controllers and names too, but no namespaces.
	isOperators := l.framework.object.ofKubernetes || l.fromController() && (l.object.namespace != nil || l.hasPass() || l.has(RoleControllerKind))
	return isOperators && !toleratedWords.in(own) && !toleratedWords.in(lastClause(l.head)) &&
		!routineErrors.in(appendLower(nil, err[max(0, len(err)-maxMessageHead):]))
}

// isTentative reports whether the line's failure rests on its level alone or on its words alone.
func (l *line) isTentative() bool {
	if l.action != model.ActionError || len(l.targets) > 0 {
		return false
	}
	return !l.Failed || l.errorValue() == nil && !failureWords.in(l.head) && !badInputWords.in(l.head)
}

// readRetry finds whether the message says that a failure will or will not be retried. own is
// the message up to the error's text, in lower case.
func (l *line) readRetry(words *vocabularyIndex, own []byte) {
	l.givesUp = containsAny(own, words.terminal)
	l.retries = containsAny(own, words.retry) || bytes.HasSuffix(l.Message, []byte(requeueSuffix))
	if l.givesUp || !l.reportsTrouble() && !bytes.Contains(own, []byte("retr")) && !bytes.Contains(own, []byte("attempts")) {
		return
	}
	// The last clause is the program's own again in "error syncing a/b: no room, giving up".
	var last []byte
	if len(own) < len(l.head) && len(l.head) == len(l.Message) {
		last = lastClause(l.head)
	}
	switch {
	case l.reportsTrouble() && (noRetryWords.in(own) || noRetryWords.opens(last) || dropWords.in(own) && queueWords.in(own) && !l.retries):
		l.givesUp = true
	case l.retries || laterWords.in(l.head):
		// "Retries exhausted, requeuing" ends only an inner loop.
	default:
		l.givesUp = exhaustedWords.in(own) || l.reportsTrouble() &&
			(exhaustedWords.opens(last) || slices.ContainsFunc(words.terminal, func(phrase []byte) bool { return bytes.Equal(phrase, last) }))
	}
}

// lastClause returns what follows the last comma, semicolon, full stop or bracket, or nil.
func lastClause(text []byte) []byte {
	text = bytes.TrimRight(text, ".)! \n")
	at := bytes.LastIndexAny(text, ",;.(")
	if at < 0 {
		return nil
	}
	return bytes.TrimLeft(text[at+1:], " ")
}

// abandonedObject finds the "namespace/name" in a message that gives up, wherever it stands
// before the error: "Retries exhausted, dropping shop/cart".
func (l *line) abandonedObject() reference {
	own, _, _ := bytes.Cut(l.Message[:min(len(l.Message), maxMention)], []byte(": "))
	for token := range bytes.FieldsSeq(own) {
		if ref := referenceInWord(token); len(ref.namespace) > 0 && !isCaller(ref.name) {
			return ref
		}
	}
	return reference{}
}

// isAboutElectionLock reports whether the line's conflict was lost by leader election, whose
// lock may be a ConfigMap.
func (l *line) isAboutElectionLock() bool {
	return len(l.targets) > 0 && (containsAny(l.Caller, electionSources) || containsAny(l.Logger, electionSources) ||
		l.object.name == nil && electionWords.in(l.head))
}
