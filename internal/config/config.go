// Package config reads the one YAML file that holds thresholds, ignore rules and added vocabulary.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/parse"
)

// Config is the settings that the server and the command line share.
type Config struct {
	Rules      *detect.Rules
	Vocabulary *parse.Vocabulary
}

// file is the layout of the YAML file.
type file struct {
	Thresholds  detect.Thresholds            `yaml:"thresholds"`
	Controllers map[string]detect.Thresholds `yaml:"controllers"`
	Ignore      []detect.Ignore              `yaml:"ignore"`
	Vocabulary  vocabularySection            `yaml:"vocabulary"`
}

// Load reads the file at path. An empty path gives the defaults.
func Load(path string) (Config, error) {
	if path == "" {
		return Config{Rules: detect.DefaultRules(), Vocabulary: parse.DefaultVocabulary()}, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return Config{}, fmt.Errorf("read configuration: %w", err)
	}
	config, err := Parse(text)
	if err != nil {
		return Config{}, fmt.Errorf("configuration %s: %w", path, err)
	}
	return config, nil
}

// Parse reads a configuration. What it leaves out keeps its default; an unknown key is an error.
func Parse(text []byte) (Config, error) {
	rules := detect.DefaultRules()
	settings := file{Thresholds: rules.Thresholds}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&settings); err != nil && !errors.Is(err, io.EOF) {
		return Config{}, inUsersWords(err)
	}
	if err := decoder.Decode(&yaml.Node{}); !errors.Is(err, io.EOF) {
		return Config{}, errors.New("there is more than one YAML document: merge them")
	}
	rules.Thresholds, rules.Ignore = settings.Thresholds, settings.Ignore

	var err error
	if rules.Controllers, err = controllerThresholds(text, rules.Thresholds); err != nil {
		return Config{}, inUsersWords(err)
	}
	if err := validate(rules); err != nil {
		return Config{}, err
	}
	words, err := settings.Vocabulary.build()
	if err != nil {
		return Config{}, err
	}
	return Config{Rules: rules, Vocabulary: words}, nil
}

// controllerThresholds reads each controller's section again, on top of the overall thresholds.
func controllerThresholds(text []byte, overall detect.Thresholds) (map[string]*detect.Thresholds, error) {
	var sections struct {
		Controllers map[string]yaml.Node `yaml:"controllers"`
	}
	if err := yaml.Unmarshal(text, &sections); err != nil {
		return nil, err
	}
	controllers := make(map[string]*detect.Thresholds, len(sections.Controllers))
	for name, section := range sections.Controllers {
		own := overall
		if err := section.Decode(&own); err != nil {
			return nil, err
		}
		controllers[name] = &own
	}
	return controllers, nil
}

var (
	unknownField = regexp.MustCompile(`field (.+) not found in type \S+`)
	notADuration = regexp.MustCompile("cannot unmarshal \\S+ `(.*)` into time.Duration")
)

// inUsersWords takes the Go types out of the YAML library's errors.
func inUsersWords(err error) error {
	var mismatch *yaml.TypeError
	if !errors.As(err, &mismatch) {
		return err
	}
	var faults []error
	for _, fault := range mismatch.Errors {
		fault = unknownField.ReplaceAllString(fault, `unknown key "$1"`)
		faults = append(faults, errors.New(notADuration.ReplaceAllString(fault, `"$1" is not a duration such as 90s or 5m`)))
	}
	return errors.Join(faults...)
}
