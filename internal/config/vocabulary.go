package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

// maxWord bounds a key or a phrase, well within what the parser reads of a message.
const maxWord = 100

// vocabularySection is the words that a user adds to the parser's own.
type vocabularySection struct {
	Keys    map[string][]string `yaml:"keys"`
	Phrases map[string][]string `yaml:"phrases"`
}

var keyRoles = map[string]parse.Role{
	"object":     parse.RoleRequest,
	"name":       parse.RoleRequestName,
	"namespace":  parse.RoleRequestNamespace,
	"kind":       parse.RoleControllerKind,
	"group":      parse.RoleControllerGroup,
	"controller": parse.RoleController,
	"pass_id":    parse.RolePassID,
	"error":      parse.RoleError,
	"ignore":     parse.RoleNoise,
}

var phraseActions = map[string]model.Action{
	"start":    model.ActionStart,
	"end":      model.ActionEnd,
	"success":  model.ActionSuccess,
	"failure":  model.ActionFailure,
	"terminal": model.ActionTerminal,
	"step":     model.ActionStep,
}

// build returns the default vocabulary with the section's words added.
func (s vocabularySection) build() (*parse.Vocabulary, error) {
	words := parse.DefaultVocabulary()
	err := errors.Join(
		addWords("vocabulary.keys", s.Keys, keyRoles, words.AddKey),
		addWords("vocabulary.phrases", s.Phrases, phraseActions, words.AddPhrase),
	)
	return words, err
}

func addWords[Meaning any](section string, lists map[string][]string, meanings map[string]Meaning, add func(Meaning, string)) error {
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		meaning, known := meanings[name]
		if !known {
			choices := strings.Join(slices.Sorted(maps.Keys(meanings)), ", ")
			faults = append(faults, fmt.Errorf("%s: unknown key %q: want one of %s", section, name, choices))
			continue
		}
		for _, word := range lists[name] {
			if word = strings.TrimSpace(word); word == "" || len(word) > maxWord {
				faults = append(faults, fmt.Errorf("%s.%s: each entry must have 1 to %d bytes", section, name, maxWord))
				continue
			}
			add(meaning, word)
		}
	}
	return errors.Join(faults...)
}
