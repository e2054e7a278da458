package parse

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
)

// form is the table of a [Vocabulary] that a phrase comes from.
type form uint8

const (
	formOpen form = iota
	formShort
	formNaming
	formStartUp
)

type knownPhrase struct {
	text   []byte
	action model.Action
	form   form
}

type knownKey struct {
	key  string
	role Role
}

// lexicon is a Vocabulary arranged for looking up bytes.
type vocabularyIndex struct {
	// keys are grouped by length, which leaves so few that comparing beats hashing.
	keys [][]knownKey
	// phrases are grouped by first byte, longest first.
	phrases         [256][]knownPhrase
	outcomes        map[string]model.Action
	retry, terminal [][]byte
	// hasDigits is true if any phrase holds a digit, so that a number may complete it.
	hasDigits bool
}

func newVocabularyIndex(v *Vocabulary) *vocabularyIndex {
	l := &vocabularyIndex{outcomes: map[string]model.Action{}, retry: lowered(v.Retry), terminal: lowered(v.Terminal)}
	for role := range roleCount {
		for _, key := range v.Keys[role] {
			for len(l.keys) <= len(key) {
				l.keys = append(l.keys, nil)
			}
			l.keys[len(key)] = append(l.keys[len(key)], knownKey{key, role})
		}
	}
	l.addPhrases(v.Phrases, formOpen)
	l.addPhrases(v.Short, formShort)
	l.addPhrases(v.Naming, formNaming)
	l.addPhrases(map[model.Action][]string{model.ActionStep: v.StartUp}, formStartUp)
	l.hasDigits = slices.ContainsFunc(slices.Concat(l.retry, l.terminal), hasDigit)
	for _, group := range l.phrases {
		l.hasDigits = l.hasDigits || slices.ContainsFunc(group, func(p knownPhrase) bool { return hasDigit(p.text) })
		slices.SortFunc(group, func(a, b knownPhrase) int {
			return cmp.Or(cmp.Compare(len(b.text), len(a.text)), cmp.Compare(a.form, b.form), cmp.Compare(a.action, b.action))
		})
	}
	for action, words := range v.Outcomes {
		for _, word := range words {
			l.outcomes[strings.ToLower(word)] = action
		}
	}
	return l
}

func (l *vocabularyIndex) addPhrases(table map[model.Action][]string, form form) {
	for action, texts := range table {
		for _, text := range lowered(texts) {
			l.phrases[text[0]] = append(l.phrases[text[0]], knownPhrase{text, action, form})
		}
	}
}

func lowered(texts []string) (lower [][]byte) {
	for _, text := range texts {
		if text != "" {
			lower = append(lower, appendLower(nil, []byte(text)))
		}
	}
	return lower
}

func (l *vocabularyIndex) role(key []byte) Role {
	if len(key) == 0 || len(key) >= len(l.keys) {
		return roleNone
	}
	for _, known := range l.keys[len(key)] {
		if known.key[0] == key[0] && known.key == string(key) {
			return known.role
		}
	}
	return roleNone
}

// opening returns the phrase that a lower-cased message begins with, or the zero phrase.
func (l *vocabularyIndex) opening(message []byte) knownPhrase {
	if len(message) == 0 {
		return knownPhrase{}
	}
	for _, known := range l.phrases[message[0]] {
		n := len(known.text)
		if len(message) >= n && string(message[:n]) == string(known.text) && (len(message) == n || !continuesWord(message[n])) {
			return known
		}
	}
	return knownPhrase{}
}

// mayOpen is like opening, but also takes a phrase that runs on into a longer word.
func (l *vocabularyIndex) mayOpen(message []byte) bool {
	return len(message) > 0 && slices.ContainsFunc(l.phrases[message[0]], func(p knownPhrase) bool { return bytes.HasPrefix(message, p.text) })
}

func hasDigit(text []byte) bool { return slices.ContainsFunc(text, isDigit) }

func continuesWord(c byte) bool { return isAlphanumeric(c) || c == '-' || c == '_' || c == '/' }

func containsAny(text []byte, phrases [][]byte) bool {
	return slices.ContainsFunc(phrases, func(phrase []byte) bool { return bytes.Contains(text, phrase) })
}

// AddKey gives key a role, in place of any that it had.
func (v *Vocabulary) AddKey(role Role, key string) {
	for other, keys := range v.Keys {
		v.Keys[other] = slices.DeleteFunc(keys, func(known string) bool { return known == key })
	}
	v.Keys[role] = append(v.Keys[role], key)
}

// AddPhrase gives a phrase a meaning, in place of any that it had.
func (v *Vocabulary) AddPhrase(action model.Action, text string) {
	same := func(known string) bool { return strings.EqualFold(known, text) }
	for other, texts := range v.Phrases {
		v.Phrases[other] = slices.DeleteFunc(texts, same)
	}
	v.Terminal = slices.DeleteFunc(v.Terminal, same)
	v.Phrases[action] = append(v.Phrases[action], text)
	if action == model.ActionTerminal {
		v.Terminal = append(v.Terminal, text)
	}
}
