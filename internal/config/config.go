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

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/parse"
)

// Config is the settings that the server and the command line share.
type Config struct {
	Rules      *rules.Config
	Vocabulary *parse.Vocabulary
}

// file is the layout of the YAML file.
type file struct {
	Thresholds  rules.Thresholds            `yaml:"thresholds"`
	Controllers map[string]rules.Thresholds `yaml:"controllers"`
	Ignore      []rules.Ignore              `yaml:"ignore"`
	Vocabulary  vocabularySection           `yaml:"vocabulary"`
}

// Load reads the file at path. An empty path gives the defaults.
func Load(path string) (Config, error) {
	if path == "" {
		return Config{Rules: rules.Defaults(), Vocabulary: parse.DefaultVocabulary()}, nil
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
	detection := rules.Defaults()
	settings := file{Thresholds: detection.Thresholds}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&settings); err != nil && !errors.Is(err, io.EOF) {
		return Config{}, inUsersWords(err)
	}
	if err := decoder.Decode(&yaml.Node{}); !errors.Is(err, io.EOF) {
		return Config{}, errors.New("there is more than one YAML document: merge them")
	}
	detection.Thresholds, detection.Ignore = settings.Thresholds, settings.Ignore

	var err error
	if detection.Controllers, err = controllerThresholds(text, detection.Thresholds); err != nil {
		return Config{}, inUsersWords(err)
	}
	if err := detection.Validate(); err != nil {
		return Config{}, err
	}
	words, err := settings.Vocabulary.build()
	if err != nil {
		return Config{}, err
	}
	return Config{Rules: detection, Vocabulary: words}, nil
}

// controllerThresholds reads each controller's section again, on top of the overall thresholds.
func controllerThresholds(text []byte, overall rules.Thresholds) (map[string]*rules.Thresholds, error) {
	var sections struct {
		Controllers map[string]yaml.Node `yaml:"controllers"`
	}
	if err := yaml.Unmarshal(text, &sections); err != nil {
		return nil, err
	}
	controllers := make(map[string]*rules.Thresholds, len(sections.Controllers))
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
