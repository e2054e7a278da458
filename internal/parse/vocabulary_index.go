package parse

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
)

// form says which table of a [Vocabulary] a phrase comes from. formOpen is Phrases.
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

// vocabularyIndex is a [Vocabulary] arranged for fast lookups that do not allocate.
type vocabularyIndex struct {
	// keys are grouped by length. The groups are so small that comparing is faster than
	// hashing.
	keys [][]knownKey
	// phrases are grouped by first byte, longest first.
	phrases         [256][]knownPhrase
	outcomes        map[string]model.Action
	retry, terminal [][]byte
	// hasDigits is true if any phrase holds a digit, so that a number may complete it.
	hasDigits bool
}

func newVocabularyIndex(v *Vocabulary) *vocabularyIndex {
	x := &vocabularyIndex{outcomes: map[string]model.Action{}, retry: lowered(v.Retry), terminal: lowered(v.Terminal)}
	for role := range roleCount {
		for _, key := range v.Keys[role] {
			for len(x.keys) <= len(key) {
				x.keys = append(x.keys, nil)
			}
			x.keys[len(key)] = append(x.keys[len(key)], knownKey{key, role})
		}
	}
	x.addPhrases(v.Phrases, formOpen)
	x.addPhrases(v.Short, formShort)
	x.addPhrases(v.Naming, formNaming)
	x.addPhrases(map[model.Action][]string{model.ActionStep: v.StartUp}, formStartUp)
	x.hasDigits = slices.ContainsFunc(slices.Concat(x.retry, x.terminal), hasDigit)
	for _, group := range x.phrases {
		x.hasDigits = x.hasDigits || slices.ContainsFunc(group, func(p knownPhrase) bool { return hasDigit(p.text) })
		slices.SortFunc(group, func(a, b knownPhrase) int {
			return cmp.Or(cmp.Compare(len(b.text), len(a.text)), cmp.Compare(a.form, b.form), cmp.Compare(a.action, b.action))
		})
	}
	for action, words := range v.Outcomes {
		for _, word := range words {
			x.outcomes[strings.ToLower(word)] = action
		}
	}
	return x
}

func (x *vocabularyIndex) addPhrases(table map[model.Action][]string, form form) {
	for action, texts := range table {
		for _, text := range lowered(texts) {
			x.phrases[text[0]] = append(x.phrases[text[0]], knownPhrase{text, action, form})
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

func (x *vocabularyIndex) role(key []byte) Role {
	if len(key) == 0 || len(key) >= len(x.keys) {
		return roleNone
	}
	for _, known := range x.keys[len(key)] {
		if known.key[0] == key[0] && known.key == string(key) {
			return known.role
		}
	}
	return roleNone
}

// opening returns the phrase that a lower-cased message begins with, or the zero phrase.
func (x *vocabularyIndex) opening(message []byte) knownPhrase {
	if len(message) == 0 {
		return knownPhrase{}
	}
	for _, known := range x.phrases[message[0]] {
		n := len(known.text)
		if len(message) >= n && string(message[:n]) == string(known.text) && (len(message) == n || !continuesWord(message[n])) {
			return known
		}
	}
	return knownPhrase{}
}

// mayOpen is like opening, but also takes a phrase that runs on into a longer word.
func (x *vocabularyIndex) mayOpen(message []byte) bool {
	return len(message) > 0 && slices.ContainsFunc(x.phrases[message[0]], func(p knownPhrase) bool { return bytes.HasPrefix(message, p.text) })
}

func hasDigit(text []byte) bool { return slices.ContainsFunc(text, isDigit) }

func continuesWord(c byte) bool { return isAlphanumeric(c) || c == '-' || c == '_' || c == '/' }

func containsAny(text []byte, phrases [][]byte) bool {
	return slices.ContainsFunc(phrases, func(phrase []byte) bool { return bytes.Contains(text, phrase) })
}
