package parse

import (
	"bytes"

	"github.com/loopwatch/loopwatch/internal/model"
)

// maxTag is the longest tag that may stand before a message's phrase.
const maxTag = 100

// maxLeadingWords is the longest subject that may stand before a phrase.
const maxLeadingWords = 2

// readOpening finds the phrase that the message opens with, and whether the message says that
// a failure will be retried.
func (l *line) readOpening(words *vocabularyIndex) {
	switch {
	case string(l.Message) == unhandledError && l.has(RoleError):
		l.Message = l.value(RoleError)
	case len(l.Message) == 0:
		l.takePhraseFromKey(words)
	}
	l.head = appendLower(l.head[:0], l.Message[:min(len(l.Message), maxMessageHead)])
	l.readNumber()
	start := 0
	if l.opening = words.opening(l.head); l.opening.text == nil {
		if start = tagLength(l.head); start > 0 {
			l.opening = words.opening(l.head[start:])
		}
	}
	if l.opening.text == nil {
		start = 0
	}
	l.tag, l.subject = l.Message[:start], l.Message[start+len(l.opening.text):]
	if l.opening.action == model.ActionMaybeStart {
		l.readOutcome(words, l.head[start+len(l.opening.text):])
	}
	if l.opening.text == nil {
		l.readLatePhrase(words)
	}
	l.Failed = l.Failed && !l.isNotice()
	l.retries, l.givesUp = false, false
	if l.Format.Known() || l.opening.text != nil {
		// What follows a colon is an error's own text, such as an HTTP client's "giving up".
		own, _, _ := bytes.Cut(l.head[start:], []byte(": "))
		l.readRetry(words, own)
	}
}

// readLatePhrase reads a message that puts its subject first: "Widget reconciled".
func (l *line) readLatePhrase(words *vocabularyIndex) {
	rest := l.head
	for range maxLeadingWords {
		_, rest, _ = bytes.Cut(rest, []byte(" "))
		subject := l.Message[:len(l.head)-len(rest)]
		verb := bytes.TrimPrefix(bytes.TrimPrefix(rest, []byte("has been ")), []byte("was "))
		late := words.opening(verb)
		if late.form == formOpen && late.action != model.ActionMaybeStart && late.action != model.ActionAchieved &&
			late.action != model.ActionStep && !late.action.Fails() && closesClause(verb[len(late.text):]) {
			late.form = formShort
			l.opening, l.subject = late, subject
			return
		}
	}
}

// closesClause reports whether text does not begin with a noun, so that the word before it
// ends a clause.
func closesClause(text []byte) bool {
	next := leadingWord(bytes.TrimLeft(text, " "))
	return len(next) == 0 || classOfWord(next) != wordNoun
}

// readNumber reads "Reconciliation #12(timer) Widget(shop/cart): ...".
func (l *line) readNumber() {
	l.number, l.numbered = nil, nil
	if at := bytes.Index(l.head, []byte(passNumberPrefix)); at >= 0 {
		token, rest, _ := bytes.Cut(l.Message[at+len(passNumberPrefix):], []byte(" "))
		if number := leadingWord(token); isCounter(number) {
			l.number = number
			l.numbered, _, _ = bytes.Cut(rest, []byte(" "))
		}
	}
}

// takePhraseFromKey reads `"start reconcile": "shop/cart"` in a line with no message.
func (l *line) takePhraseFromKey(words *vocabularyIndex) {
	for i, field := range l.Fields {
		if known := words.opening(field.Key); known.text != nil && known.form == formOpen && len(known.text) == len(field.Key) && field.Value[0] == '"' {
			l.Message, l.roles[i], l.first[RoleRequest] = field.Key, RoleRequest, i+1
			return
		}
	}
}

// tagLength returns the length of the decoration or tag that a message begins with, such as
// "=== ", "[shop/cart] " or "widget-controller: ".
func tagLength(head []byte) int {
	head = head[:min(len(head), maxTag)]
	end := decorationLength(head)
	space := bytes.IndexByte(head[end:], ' ')
	if space > 1 && (head[end+space-1] == ':' || head[end] == '[' && head[end+space-1] == ']') {
		end += space + 1
	}
	return end
}

// decorationLength returns the length of the signs and emoji that text begins with.
func decorationLength(text []byte) int {
	end := 0
	for end < len(text) && (text[end] >= 0x80 || bytes.IndexByte([]byte("=-*#> "), text[end]) >= 0) {
		end++
	}
	return end
}

// readOutcome looks for a word that turns a start into an end, as in "Reconciling Widget
// failed". The word must end its clause, so "Reconciling failed pods" stays a start.
func (l *line) readOutcome(words *vocabularyIndex, lower []byte) {
	for rest, tried := lower, 0; len(rest) > 0 && tried <= maxSubjectWords; tried++ {
		at := len(lower) - len(rest)
		var token []byte
		token, rest, _ = bytes.Cut(rest, []byte(" "))
		word := leadingWord(token)
		closes := len(token) > 0 && isClauseEnd(token[len(token)-1])
		if action, found := words.outcomes[string(word)]; found && (len(word) == len(token) || closes) {
			if closes || closesClause(rest) {
				if action == model.ActionEnd && bytes.HasPrefix(rest, []byte("successfully")) {
					action = model.ActionSuccess
				}
				l.opening.action = action
				if tried > 1 {
					l.subject = l.subject[:at]
				} else {
					l.subject = l.subject[at+len(word):] // "Sync failed for shop/cart"
				}
				return
			}
		}
		if closes {
			return
		}
	}
}
