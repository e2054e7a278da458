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

type phrase struct {
	text  []byte
	event model.Action
	form  form
}

type spelling struct {
	key  string
	role Role
}

// lexicon is a Vocabulary arranged for looking up bytes.
type lexicon struct {
	// keys are grouped by length, which leaves so few that comparing beats hashing.
	keys [][]spelling
	// phrases are grouped by first byte, longest first.
	phrases         [256][]phrase
	outcomes        map[string]model.Action
	retry, terminal [][]byte
}

func newLexicon(v *Vocabulary) *lexicon {
	l := &lexicon{outcomes: map[string]model.Action{}, retry: lowered(v.Retry), terminal: lowered(v.Terminal)}
	for role := range roleCount {
		for _, key := range v.Keys[role] {
			for len(l.keys) <= len(key) {
				l.keys = append(l.keys, nil)
			}
			l.keys[len(key)] = append(l.keys[len(key)], spelling{key, role})
		}
	}
	l.addPhrases(v.Phrases, formOpen)
	l.addPhrases(v.Short, formShort)
	l.addPhrases(v.Naming, formNaming)
	l.addPhrases(map[model.Action][]string{model.ActionStep: v.StartUp}, formStartUp)
	for _, group := range l.phrases {
		slices.SortFunc(group, func(a, b phrase) int {
			return cmp.Or(cmp.Compare(len(b.text), len(a.text)), cmp.Compare(a.form, b.form), cmp.Compare(a.event, b.event))
		})
	}
	for event, words := range v.Outcomes {
		for _, word := range words {
			l.outcomes[strings.ToLower(word)] = event
		}
	}
	return l
}

func (l *lexicon) addPhrases(table map[model.Action][]string, form form) {
	for event, texts := range table {
		for _, text := range lowered(texts) {
			l.phrases[text[0]] = append(l.phrases[text[0]], phrase{text, event, form})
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

func (l *lexicon) role(key []byte) Role {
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
func (l *lexicon) opening(message []byte) phrase {
	if len(message) == 0 {
		return phrase{}
	}
	for _, known := range l.phrases[message[0]] {
		n := len(known.text)
		if len(message) >= n && string(message[:n]) == string(known.text) && (len(message) == n || !continuesWord(message[n])) {
			return known
		}
	}
	return phrase{}
}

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
func (v *Vocabulary) AddPhrase(event model.Action, text string) {
	same := func(known string) bool { return strings.EqualFold(known, text) }
	for other, texts := range v.Phrases {
		v.Phrases[other] = slices.DeleteFunc(texts, same)
	}
	v.Terminal = slices.DeleteFunc(v.Terminal, same)
	v.Phrases[event] = append(v.Phrases[event], text)
	if event == model.ActionTerminal {
		v.Terminal = append(v.Terminal, text)
	}
}
