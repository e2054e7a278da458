// Package detect turns observations and a clock into counts, incidents and problems.
// It does no I/O, and the command line and the server both reach their verdicts here.
//
// The evidence about one key is a set. A [Machine] folds that set in time order, so the
// result cannot depend on how the lines arrived, and its state has a bound, so a loop
// that has run for a week costs no more to judge than one that has just begun.
package detect

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Rules are the thresholds and exemptions that the detector applies.
type Rules struct {
	Thresholds Thresholds
	// Controllers holds complete thresholds for the controllers that have their own.
	Controllers map[string]*Thresholds
	Ignore      []Ignore
}

// Thresholds decide when each type of incident opens, escalates and ends.
type Thresholds struct {
	Conflict  ConflictThresholds  `yaml:"conflict"`
	HotLoop   HotLoopThresholds   `yaml:"hot_loop"`
	ErrorLoop ErrorLoopThresholds `yaml:"error_loop"`
	// Stalled is how long a terminal error must be the last word.
	Stalled Patience `yaml:"stalled"`
	// StatusMismatch is how long a status from a watch or an audit event must stay wrong.
	StatusMismatch Patience `yaml:"status_mismatch"`
}

// ErrorLoopThresholds tell lasting failure from ordinary back-off.
type ErrorLoopThresholds struct {
	// A warning is Passes in a row that fail with one wording, over at least For and at most Gap apart.
	Passes int64         `yaml:"passes"`
	For    time.Duration `yaml:"for"`
	Gap    time.Duration `yaml:"gap"`
	// Quiet is how long without a failure ends the incident.
	Quiet time.Duration `yaml:"quiet"`
}

// Patience is how long something must last to be an incident.
type Patience struct {
	For time.Duration `yaml:"for"`
}

// ConflictThresholds tell lasting conflicts from the races that every operator has.
type ConflictThresholds struct {
	// A warning is conflicts in Minutes of the minutes in Window, or Burst of them in Window.
	Window  time.Duration `yaml:"window"`
	Minutes int           `yaml:"minutes"`
	Burst   int           `yaml:"burst"`
	// Quiet is how long without a conflict ends the incident.
	Quiet    time.Duration `yaml:"quiet"`
	Critical Load          `yaml:"critical"`
}

// HotLoopThresholds tell a loop from polling and from a burst of real changes.
type HotLoopThresholds struct {
	// A warning is passes that use up Allowance, which refills at PerMinute, and have
	// run above that rate for For.
	Allowance int           `yaml:"allowance"`
	PerMinute float64       `yaml:"per_minute"`
	For       time.Duration `yaml:"for"`
	// Quiet is how long below the rate ends the incident.
	Quiet    time.Duration `yaml:"quiet"`
	Critical Load          `yaml:"critical"`
}

// Load is a rate that is held for a time.
type Load struct {
	PerMinute int           `yaml:"per_minute"`
	For       time.Duration `yaml:"for"`
}

// DefaultRules returns the rules that need no set-up.
func DefaultRules() *Rules {
	return &Rules{Thresholds: Thresholds{
		Conflict: ConflictThresholds{
			Window: 5 * time.Minute, Minutes: 4, Burst: 100, Quiet: 5 * time.Minute,
			Critical: Load{PerMinute: 60, For: 10 * time.Minute},
		},
		HotLoop: HotLoopThresholds{
			Allowance: 50, PerMinute: 30, For: time.Minute, Quiet: 2 * time.Minute,
			Critical: Load{PerMinute: 300, For: 10 * time.Minute},
		},
		// controller-runtime's back-off stops growing at 1000 s.
		ErrorLoop:      ErrorLoopThresholds{Passes: 5, For: time.Minute, Gap: 17 * time.Minute, Quiet: 40 * time.Minute},
		Stalled:        Patience{For: time.Minute},
		StatusMismatch: Patience{For: 30 * time.Second},
	}}
}

func (r *Rules) thresholds(controller string) *Thresholds {
	if own, found := r.Controllers[controller]; found {
		return own
	}
	return &r.Thresholds
}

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

func (r *Rules) ignores(object model.Object, by actor) bool {
	return slices.ContainsFunc(r.Ignore, func(rule Ignore) bool {
		return matches(rule.Cluster, object.Cluster) && matches(rule.Namespace, object.Namespace.Value) &&
			matches(rule.Name, object.Name) && matchesType(rule.Kind, object.Type) &&
			matches(rule.Operator, by.Operator) && matches(rule.Controller, by.Controller)
	})
}

func matchesType(pattern string, t model.Type) bool {
	return matches(strings.ToLower(pattern), strings.ToLower(t.Label())) ||
		sameType(model.Type{Kind: model.OrNull(pattern)}, t) ||
		sameType(model.Type{Resource: model.OrNull(pattern)}, t)
}

func matches(pattern, text string) bool {
	const notASeparator = "\x00"
	matched, err := path.Match(strings.ReplaceAll(pattern, "/", notASeparator), strings.ReplaceAll(text, "/", notASeparator))
	return pattern == "" || matched && err == nil
}
