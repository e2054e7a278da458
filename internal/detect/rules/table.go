// Package rules decides when an object has an incident, why, and what to do about it.
//
// Each incident type is one [Rule], in a file named rule_*.go, with its thresholds, its
// state, its hooks and its explanation. This file is the only other one that must name it.
// docs/contributing.md shows how to add one.
package rules

import "github.com/loopwatch/loopwatch/internal/model"

// table lists the rules, in the order that their hooks run and that users see them in.
var table = []*Rule{
	&conflictRule,
	&fightRule,
	&hotLoopRule,
	&errorLoopRule,
	&stalledRule,
	&statusRule,
	&unreconciledRule,
	&deletingRule,
	&operatorFaultRule,
}

// Thresholds has a section for each rule that can be tuned, under its key in the configuration file.
type Thresholds struct {
	Conflict       ConflictThresholds     `yaml:"conflict"`
	Fight          FightThresholds        `yaml:"fight"`
	HotLoop        HotLoopThresholds      `yaml:"hot_loop"`
	ErrorLoop      ErrorLoopThresholds    `yaml:"error_loop"`
	Stalled        StalledThresholds      `yaml:"stalled"`
	StatusMismatch StatusThresholds       `yaml:"status_mismatch"`
	Unreconciled   UnreconciledThresholds `yaml:"unreconciled"`
	StuckDeleting  DeletingThresholds     `yaml:"stuck_deleting"`
	OperatorFault  OperatorThresholds     `yaml:"operator_fault"`
}

// The three structs below hold what the rules remember between two observations. They are
// stored in checkpoints, so each field must be exported and have a cbor key, and a released
// key must stay.

// perCandidate is what a rule remembers about one of its incidents.
type perCandidate struct {
	Conflict  *conflictState  `cbor:"Conflict,omitempty"`
	Fight     *fightState     `cbor:"Fight,omitempty"`
	HotLoop   *hotLoopState   `cbor:"HotLoop,omitempty"`
	ErrorLoop *errorLoopState `cbor:"ErrorLoop,omitempty"`
	Stalled   *stalledState   `cbor:"Stalled,omitempty"`
	Mismatch  *mismatchState  `cbor:"Mismatch,omitempty"`

	Unreconciled *unreconciledState `cbor:"Unreconciled,omitempty"`
	Deleting     *deletingState     `cbor:"Deleting,omitempty"`
	Fault        *faultState        `cbor:"Fault,omitempty"`
}

// perController is what a rule remembers about one controller's work on an object, incident or not.
type perController struct {
	Allowance allowance `cbor:"Allowance"`
	StepRates rates     `cbor:"StepRates,omitempty"`
	// FailedLoosely tells that any program could have logged its latest failure.
	FailedLoosely bool `cbor:"FailedLoosely,omitempty"`
	// Sightings are its latest errors in each image, oldest first. Tentative is one that its pass may yet withdraw.
	Sightings []Sighting `cbor:"Sightings,omitempty"`
	Tentative *Sighting  `cbor:"Tentative,omitempty"`
}

// perObject is what a rule remembers about an object, incident or not.
type perObject struct {
	// Signs and Statuses are set for an operator's stand-in.
	Signs    signTallies    `cbor:"Signs,omitempty"`
	Statuses *statusHistory `cbor:"Statuses,omitempty"`
	// LastChurn and LastRevert are the latest changes of a field that the rules have taken from a watch.
	LastChurn  model.Time `cbor:"Flipped,omitempty"`
	LastRevert model.Time `cbor:"LastRevert,omitempty"`
	Handovers  *handovers `cbor:"Handovers,omitempty"`
	WriteRates rates      `cbor:"WriteRates,omitempty"`
	LostWrite  *lostWrite `cbor:"LostWrite,omitempty"`

	// These are the audit log's latest write to status, to anything else, and its latest delete.
	AuditedStatus *timedWrite `cbor:"AuditedStatus,omitempty"`
	AuditedEdit   model.Time  `cbor:"AuditedEdit,omitempty"`
	AuditedDelete model.Time  `cbor:"AuditedDelete,omitempty"`
	// WrittenSinceFailure is the first write to status after a failure, until the next failure.
	WrittenSinceFailure model.Time    `cbor:"WrittenSinceFailure,omitempty"`
	Events              *eventHistory `cbor:"Events,omitempty"`
	// SpecChange is set while status is behind. SpecSeen is the time of the previous snapshot.
	SpecChange *specChange `cbor:"SpecChange,omitempty"`
	SpecSeen   model.Time  `cbor:"SpecSeen,omitempty"`
}
