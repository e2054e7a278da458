package rules

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/loopwatch/loopwatch/internal/detect/identity"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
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
	// Type is an incident's.
	Type string `yaml:"type"`
	// Error is a part of an incident's error. Only * is special, since errors are full of brackets.
	Error string `yaml:"error"`
}

// String gives the rule as the configuration file would.
func (i Ignore) String() string {
	var parts []string
	for _, part := range [][2]string{
		{"cluster", i.Cluster}, {"namespace", i.Namespace}, {"kind", i.Kind}, {"name", i.Name},
		{"operator", i.Operator}, {"controller", i.Controller}, {"type", i.Type}, {"error", i.Error},
	} {
		if part[1] != "" {
			parts = append(parts, fmt.Sprintf("%s: %q", part[0], part[1]))
		}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func (i Ignore) validate(number int) error {
	if i == (Ignore{}) {
		return fmt.Errorf("ignore rule %d is empty, and would ignore everything", number)
	}
	for _, pattern := range []string{i.Cluster, i.Namespace, i.Kind, i.Name, i.Operator, i.Controller, i.Type} {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("ignore rule %d: %q: %w", number, pattern, err)
		}
	}
	if !slices.ContainsFunc(Types(), func(t model.IncidentType) bool { return matches(i.Type, string(t)) }) {
		return fmt.Errorf("ignore rule %d: type %q is not one of %v", number, i.Type, Types())
	}
	return nil
}

func (i Ignore) covers(object model.Object, by identity.ControllerID) bool {
	return matches(i.Cluster, object.Cluster) && matches(i.Namespace, object.Namespace.Value) &&
		matches(i.Name, object.Name) && matchesType(i.Kind, object.Type) &&
		matches(i.Operator, by.Operator) && matches(i.Controller, by.Controller)
}

// ignores reports whether all of a controller's work on an object is exempt.
func (c *Config) ignores(object model.Object, by identity.ControllerID) bool {
	return object.Kind == identity.Others || by.Controller == identity.Others || slices.ContainsFunc(c.Ignore, func(i Ignore) bool {
		return i.Type == "" && i.Error == "" && i.covers(object, by)
	})
}

// ruleFor returns the index of the first rule that exempts one kind of trouble, or -1.
func (c *Config) ruleFor(object model.Object, by identity.ControllerID, t model.IncidentType, errorText string) int {
	return slices.IndexFunc(c.Ignore, func(i Ignore) bool {
		return matches(i.Type, string(t)) && containsText(i.Error, errorText) && i.covers(object, by)
	})
}

// RuleIgnoring returns the index of the first rule that exempts an incident, or -1.
func (c *Config) RuleIgnoring(i *model.Incident) int {
	return c.ruleFor(i.Object, identity.ControllerID{Operator: string(i.Operator), Controller: string(i.Controller)}, i.Type, string(i.Error))
}

// ignoresFailure reports whether a failure is exempt, or the verdict would doubt what the user has
// dismissed. It is if a loop of such failures would be, or if it belongs to a stall that is.
func (o *Object) ignoresFailure(by identity.ControllerID, errorText string) bool {
	stall := o.ongoing(TypeStalled)
	return o.config.ruleFor(o.identity, by, TypeErrorLoop, errorText) >= 0 ||
		stall != nil && o.config.ruleFor(o.identity, by, TypeStalled, errorText) >= 0
}

// UnmatchedControllers returns a warning for each controller that the configuration names, and that
// is not among those seen. With none seen, nothing can be told.
func (c *Config) UnmatchedControllers(seen []string) (warnings []string) {
	const mostListed = 10
	seen = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(seen))), func(name string) bool { return name == "" })
	if len(seen) == 0 {
		return nil
	}
	warn := func(place, name string) {
		warnings = append(warnings, fmt.Sprintf("%s: %q matches no controller that was seen (%s)", place, name, format.List(seen, mostListed)))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Controllers)) {
		if !slices.Contains(seen, name) {
			warn("controllers", name)
		}
	}
	for n, rule := range c.Ignore {
		if !slices.ContainsFunc(seen, func(name string) bool { return matches(rule.Controller, name) }) {
			warn(fmt.Sprint("ignore rule ", n+1), rule.Controller)
		}
	}
	return warnings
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

// containsText reports whether text holds the pattern, in which * stands for anything.
func containsText(pattern, text string) bool {
	if text == "" {
		return pattern == ""
	}
	for part := range strings.SplitSeq(pattern, "*") {
		var found bool
		if _, text, found = strings.Cut(text, part); !found {
			return false
		}
	}
	return true
}
