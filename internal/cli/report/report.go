// Package report writes the findings of one run over files or a cluster, for a person or a program.
package report

import (
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Report holds the findings, and describes the input that they came from.
type Report struct {
	model.Findings
	Sources []coverage.Source `json:"sources"`
	Input   Input             `json:"input"`
}

// Input tells how much was read, so that finding nothing is not mistaken for health.
type Input struct {
	// Files counts standard input as one.
	Files int `json:"files"`
	// Incomplete names the files that could not be read to their end.
	Incomplete []string `json:"incomplete"`
	// Damaged names the other files of which a large share of the records could not be read.
	Damaged []string       `json:"damaged,omitempty"`
	Records model.Outcomes `json:"records"`
	// FirstSeen is the time of the first line about an object, and LastSeen of the last
	// line of any kind.
	FirstSeen model.Time `json:"first_seen"`
	LastSeen  model.Time `json:"last_seen"`
}

// Recognised reports whether the input held a pass, a conflict, an audit event or a snapshot.
func (r Report) Recognised() bool {
	return len(r.Objects) > 0 || len(r.Incidents) > 0 || coverage.CountEvidence(r.Sources).FromCluster()
}

// scanLength is how long the longest scan in the input ran, if there is one.
func (r Report) scanLength() (length time.Duration, scanned bool) {
	for _, source := range r.Sources {
		if beat := source.Scan; beat != nil {
			length, scanned = max(length, beat.At.Sub(beat.Began).Round(time.Second)), true
		}
	}
	return length, scanned
}

// Reached reports whether any incident, open or resolved, was ever this severe.
func (r Report) Reached(severity model.Severity) bool {
	return slices.ContainsFunc(r.Incidents, func(i model.Incident) bool { return i.Severity >= severity })
}
