// Package config reads the one YAML file that holds thresholds, ignore rules and added vocabulary.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/parse"
	"github.com/loopwatch/loopwatch/internal/text/duration"
)

// Config is the settings that the server and the command line share.
type Config struct {
	Rules      *rules.Config
	Vocabulary *parse.Vocabulary
	// Digest is equal for files that differ only in comments, layout or the order of keys.
	Digest model.ID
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
		return Parse(nil)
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
	if err := checkKeys(text); err != nil {
		return Config{}, inUsersWords(err)
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return Config{}, err
	}
	detection := rules.Defaults()
	settings := file{Thresholds: detection.Thresholds}
	if err := expandDays(&document); err != nil {
		return Config{}, inUsersWords(err)
	}
	if err := document.Decode(&settings); err != nil {
		return Config{}, inUsersWords(err)
	}
	detection.Thresholds, detection.Ignore = settings.Thresholds, settings.Ignore

	var err error
	if detection.Controllers, err = controllerThresholds(&document, detection.Thresholds); err != nil {
		return Config{}, inUsersWords(err)
	}
	if err := detection.Validate(); err != nil {
		return Config{}, err
	}
	words, err := settings.Vocabulary.build()
	if err != nil {
		return Config{}, err
	}
	var content map[string]any
	if err := document.Decode(&content); err != nil {
		return Config{}, err
	}
	return Config{Rules: detection, Vocabulary: words, Digest: model.NewID(fmt.Sprint(content))}, nil
}

// checkKeys finds unknown keys, which the YAML library can do only while it reads text.
func checkKeys(text []byte) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	err := decoder.Decode(&file{})
	if mismatch, is := errors.AsType[*yaml.TypeError](err); is {
		// Durations are checked once their days are expanded.
		if mismatch.Errors = slices.DeleteFunc(mismatch.Errors, notADuration.MatchString); len(mismatch.Errors) > 0 {
			return mismatch
		}
	} else if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if err := decoder.Decode(&yaml.Node{}); !errors.Is(err, io.EOF) {
		return errors.New("there is more than one YAML document: merge them")
	}
	return nil
}

// expandDays rewrites the thresholds' durations in units that the YAML library knows.
func expandDays(document *yaml.Node) error {
	var sections struct{ Thresholds, Controllers yaml.Node }
	if err := document.Decode(&sections); err != nil {
		return err
	}
	var expand func(*yaml.Node)
	expand = func(parent *yaml.Node) {
		for i, node := range parent.Content {
			isValue := parent.Kind == yaml.MappingNode && i%2 == 1
			if length, err := duration.Parse(node.Value); err == nil && isValue && node.Kind == yaml.ScalarNode && strings.Contains(node.Value, "d") {
				node.Value = length.String()
			}
			expand(node)
		}
	}
	expand(&sections.Thresholds)
	expand(&sections.Controllers)
	return nil
}

// controllerThresholds reads each controller's section again, on top of the overall thresholds.
func controllerThresholds(document *yaml.Node, overall rules.Thresholds) (map[string]*rules.Thresholds, error) {
	var sections struct {
		Controllers map[string]yaml.Node `yaml:"controllers"`
	}
	if err := document.Decode(&sections); err != nil {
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
		faults = append(faults, errors.New(notADuration.ReplaceAllString(fault, `"$1" is not a duration such as 90s, 5m or 2d`)))
	}
	return errors.Join(faults...)
}
