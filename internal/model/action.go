package model

import "strconv"

// Action is what a line says happened. The values are stored, so a new one goes at the end.
type Action uint8

const (
	// ActionStep names an object and says nothing about the pass. With a pass id it
	// still proves the pass; without one it only tells that the object exists.
	ActionStep Action = iota
	// ActionStart opens a pass: "Reconciling Widget" about a Widget, "Started syncing".
	ActionStart
	// ActionMaybeStart is worded like a start but may be a sub-step: "Reconciling Beacon"
	// where nothing else tells the kind. It counts only where no plain start is logged.
	ActionMaybeStart
	// ActionEnd closes a pass without telling how it went: "Finished syncing".
	ActionEnd
	// ActionSuccess closes a pass as a success: "Successfully reconciled".
	ActionSuccess
	// ActionAchieved reports that the work succeeded but proves no pass of its own:
	// "Successfully created token", or a Normal Event that says so.
	ActionAchieved
	// ActionFailure closes a pass as a failure, once per pass: "Reconciler error".
	ActionFailure
	// ActionError is any other error-level line about the object. It fails the pass,
	// but a pass may log many.
	ActionError
	// ActionTerminal is a failure that will not be retried: "terminal error", "giving up".
	ActionTerminal
	// ActionPanic is a panic inside a pass.
	ActionPanic
	// ActionConflict is a write rejected for a stale version, filed under its target.
	ActionConflict
	// ActionWrite is an audit event for a write that went through.
	ActionWrite
	// ActionRejection is an audit event for a write rejected for a stale version.
	ActionRejection
	// ActionSnapshot is the object as it stood.
	ActionSnapshot
	// ActionDeleted is the object's deletion, from an audit event or a watch.
	ActionDeleted
	// ActionEvent is a Kubernetes Event about the object, as it stood.
	ActionEvent
	// ActionSign is a line about the operator itself. The signature's phrase is a [Sign].
	ActionSign
)

// actions has a row for each action.
var actions = [...]struct {
	name               string
	fails, fromCluster bool
}{
	ActionStep:       {name: "step"},
	ActionStart:      {name: "start"},
	ActionMaybeStart: {name: "maybe-start"},
	ActionEnd:        {name: "end"},
	ActionSuccess:    {name: "success"},
	ActionAchieved:   {name: "achieved"},
	ActionFailure:    {name: "failure", fails: true},
	ActionError:      {name: "error", fails: true},
	ActionTerminal:   {name: "terminal", fails: true},
	ActionPanic:      {name: "panic", fails: true},
	ActionConflict:   {name: "conflict"},
	ActionWrite:      {name: "write", fromCluster: true},
	ActionRejection:  {name: "rejection", fromCluster: true},
	ActionSnapshot:   {name: "snapshot", fromCluster: true},
	ActionDeleted:    {name: "deleted", fromCluster: true},
	ActionEvent:      {name: "event", fromCluster: true},
	ActionSign:       {name: "sign"},
}

func (a Action) known() bool { return int(a) < len(actions) }

func (a Action) String() string {
	if a.known() {
		return actions[a].name
	}
	return "action-" + strconv.Itoa(int(a))
}

// Fails reports whether the action marks its pass as failed.
func (a Action) Fails() bool { return a.known() && actions[a].fails }

// Frames reports whether the action starts or closes a pass that need not have failed. A log
// with such lines shows its clean passes.
func (a Action) Frames() bool {
	return a == ActionStart || a == ActionMaybeStart || a == ActionEnd || a == ActionSuccess
}

// FromCluster reports whether the action comes from the API server, and not from a log.
func (a Action) FromCluster() bool { return a.known() && actions[a].fromCluster }
