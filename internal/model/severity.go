package model

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Severity is how much an incident matters. The values are ordered, and stored.
type Severity int16

// The severities: info never alerts, a warning is a ticket, critical is a page.
const (
	SeverityNone Severity = iota
	SeverityInfo
	SeverityWarning
	SeverityCritical
)

var severityNames = [...]string{"", "info", "warning", "critical"}

// ParseSeverity reads "info", "warning" or "critical".
func ParseSeverity(name string) (Severity, error) {
	if i := slices.Index(severityNames[:], name); i > 0 {
		return Severity(i), nil
	}
	return SeverityNone, fmt.Errorf("unknown severity %q: want info, warning or critical", name)
}

func (s Severity) String() string { return severityNames[s] }

// MarshalJSON gives the name, or null for none.
func (s Severity) MarshalJSON() ([]byte, error) { return OrNull(s.String()).MarshalJSON() }

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Severity) UnmarshalJSON(data []byte) error {
	var name string
	err := json.Unmarshal(data, &name)
	*s = SeverityNone
	if err == nil && name != "" {
		*s, err = ParseSeverity(name)
	}
	return err
}
