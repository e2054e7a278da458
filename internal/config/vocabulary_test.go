package config_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/loopwatch/loopwatch/internal/config"
	"github.com/loopwatch/loopwatch/internal/intake"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
)

func TestVocabularyTeachesTheParser(t *testing.T) {
	settings, err := config.Parse([]byte(`
vocabulary:
  keys: {name: [tenant], namespace: [zone], ignore: [name]}
  phrases: {start: [Taking up], terminal: [left for a human], step: [Reconciling]}
`))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	p := parse.New(parse.Options{Vocabulary: settings.Vocabulary, Explain: func(e parse.Explanation) {
		if e.Object != nil {
			got = append(got, e.Action.String()+" "+e.Object.String())
		}
	}})
	for _, text := range []string{
		`level=info msg="taking up" tenant=red zone=beach`,
		`level=info msg=Reconciling tenant=red zone=beach`,
		`level=warn msg="torn, and left for a human" tenant=red zone=beach`,
		`level=info msg="Reconciler error" name=main namespace=beach`,
	} {
		p.Record(&intake.Record{Text: []byte(text), Source: model.NewSource(model.Source{})})
	}
	if want := []string{"start beach/red", "step beach/red", "terminal beach/red"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestVocabularyFaults(t *testing.T) {
	for text, want := range map[string]string{
		`vocabulary: {keys: {title: [a]}}`:     `vocabulary.keys: unknown key "title": want one of controller,`,
		`vocabulary: {phrases: {start: [""]}}`: "vocabulary.phrases.start: each entry must have",
		`vocabulary: {words: {}}`:              `unknown key "words"`,
	} {
		if _, err := config.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
