package config

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect"
)

// maxWindow bounds the state that the conflict rule keeps per object.
const maxWindow = time.Hour

func validate(rules *detect.Rules) error {
	if err := validateThresholds("thresholds", &rules.Thresholds); err != nil {
		return err
	}
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(rules.Controllers)) {
		faults = append(faults, validateThresholds("controllers."+name, rules.Controllers[name]))
	}
	for i, rule := range rules.Ignore {
		faults = append(faults, validateIgnore(i+1, rule))
	}
	return errors.Join(faults...)
}

func validateThresholds(section string, t *detect.Thresholds) error {
	const positive = "must be above zero"
	conflict, loop := t.Conflict, t.HotLoop
	checks := []struct {
		key, demand string
		met         bool
	}{
		{"conflict.window", "must be from 1m to 1h", conflict.Window >= time.Minute && conflict.Window <= maxWindow},
		{"conflict.minutes", "must be from 1 to the minutes in conflict.window",
			conflict.Minutes >= 1 && conflict.Minutes <= int(conflict.Window/time.Minute)},
		{"conflict.burst", positive, conflict.Burst > 0},
		{"conflict.quiet", positive, conflict.Quiet > 0},
		{"conflict.critical.per_minute", positive, conflict.Critical.PerMinute > 0},
		{"conflict.critical.for", positive, conflict.Critical.For > 0},
		{"hot_loop.allowance", positive, loop.Allowance > 0},
		{"hot_loop.per_minute", positive, loop.PerMinute > 0},
		{"hot_loop.for", positive, loop.For > 0},
		{"hot_loop.quiet", positive, loop.Quiet > 0},
		{"hot_loop.critical.per_minute", positive, loop.Critical.PerMinute > 0},
		{"hot_loop.critical.for", positive, loop.Critical.For > 0},
		{"error_loop.passes", "must be at least 2", t.ErrorLoop.Passes >= 2},
		{"error_loop.for", positive, t.ErrorLoop.For > 0},
		{"error_loop.gap", positive, t.ErrorLoop.Gap > 0},
		{"error_loop.quiet", "must be at least error_loop.gap", t.ErrorLoop.Quiet >= t.ErrorLoop.Gap},
		{"stalled.for", positive, t.Stalled.For > 0},
		{"status_mismatch.for", positive, t.StatusMismatch.For > 0},
	}
	var faults []error
	for _, check := range checks {
		if !check.met {
			faults = append(faults, fmt.Errorf("%s.%s %s", section, check.key, check.demand))
		}
	}
	return errors.Join(faults...)
}

func validateIgnore(number int, rule detect.Ignore) error {
	if rule == (detect.Ignore{}) {
		return fmt.Errorf("ignore rule %d is empty, and would ignore everything", number)
	}
	for _, pattern := range []string{rule.Cluster, rule.Namespace, rule.Kind, rule.Name, rule.Operator, rule.Controller} {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("ignore rule %d: %q: %w", number, pattern, err)
		}
	}
	return nil
}
