package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Ignore exempts from incidents whatever matches all of its patterns that are set.
// The counts are kept. A pattern is a shell glob, in which * also matches a slash.
type Ignore struct {
	Cluster    string `yaml:"cluster"`
	Namespace  string `yaml:"namespace"`
	Kind       string `yaml:"kind"`
	Name       string `yaml:"name"`
	Operator   string `yaml:"operator"`
	Controller string `yaml:"controller"`
}

func (i Ignore) validate(number int) error {
	if i == (Ignore{}) {
		return fmt.Errorf("ignore rule %d is empty, and would ignore everything", number)
	}
	for _, pattern := range []string{i.Cluster, i.Namespace, i.Kind, i.Name, i.Operator, i.Controller} {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("ignore rule %d: %q: %w", number, pattern, err)
		}
	}
	return nil
}

func (c *Config) ignores(object model.Object, by identity.ControllerID) bool {
	return object.Kind == identity.Others || by.Controller == identity.Others || slices.ContainsFunc(c.Ignore, func(i Ignore) bool {
		return matches(i.Cluster, object.Cluster) && matches(i.Namespace, object.Namespace.Value) &&
			matches(i.Name, object.Name) && matchesType(i.Kind, object.Type) &&
			matches(i.Operator, by.Operator) && matches(i.Controller, by.Controller)
	})
}

func (c *Config) ignoresObject(o model.ObjectSummary) bool {
	return c.ignores(o.Object, identity.ControllerID{Operator: string(o.Operator), Controller: string(o.Controller)})
}

func matchesType(pattern string, t model.Type) bool {
	return matches(strings.ToLower(pattern), strings.ToLower(t.Label())) ||
		kube.SameType(model.Type{Kind: model.OrNull(pattern)}, t) ||
		kube.SameType(model.Type{Resource: model.OrNull(pattern)}, t)
}

func matches(pattern, text string) bool {
	// path.Match's * stops at a slash, so slashes are swapped for a byte that no name has.
	const slash = "\x00"
	matched, err := path.Match(strings.ReplaceAll(pattern, "/", slash), strings.ReplaceAll(text, "/", slash))
	return pattern == "" || matched && err == nil
}
