package detect

import "github.com/loopwatch/loopwatch/internal/detect/rules"

// These names have moved to package rules.
type (
	// Rules is [rules.Config].
	Rules = rules.Config
	// Finding is [rules.Finding].
	Finding = rules.Finding
	// ClusterLookup is [rules.ClusterLookup].
	ClusterLookup = rules.ClusterLookup
	// Ignore is [rules.Ignore].
	Ignore = rules.Ignore
	// Thresholds is [rules.Thresholds].
	Thresholds = rules.Thresholds
)

// DefaultRules is [rules.Defaults].
func DefaultRules() *Rules { return rules.Defaults() }
