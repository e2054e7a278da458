package model

import "strconv"

// Action is what a line says happened. The values are stored: append, never renumber.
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
	// "Successfully created token", a Normal action that says so.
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
	// ActionWrite is an audit action for a write that went through.
	ActionWrite
	// ActionRejection is an audit action for a write rejected for a stale version.
	ActionRejection
	// ActionSnapshot is the object as it stood.
	ActionSnapshot
	// ActionDeleted is the object's deletion, from an audit action or a watch.
	ActionDeleted
)

var actionNames = [...]string{
	"step", "start", "maybe-start", "end", "success", "achieved", "failure", "error", "terminal", "panic", "conflict",
	"write", "rejection", "snapshot", "deleted",
}

func (a Action) String() string {
	if int(a) < len(actionNames) {
		return actionNames[a]
	}
	return "action-" + strconv.Itoa(int(a))
}

// Fails reports whether the action marks its pass as failed.
func (a Action) Fails() bool { return a >= ActionFailure && a <= ActionPanic }

// FromCluster reports whether the action comes from the API server, and not from a log.
func (a Action) FromCluster() bool { return a >= ActionWrite }

// Precision is how fine an observation's time is. The values are stored.
type Precision uint8

// The precisions, finest first.
const (
	PrecisionFraction Precision = iota
	PrecisionSecond
	PrecisionNone
)

// LineSignature is all that many lines have in common: who speaks, about what type of object,
// saying what. It holds what the line stated; the detector resolves the rest from the
// set of signatures heard about a key. That set is kept, so a LineSignature must hold nothing that
// varies from line to line or from pod to pod. Make one with [NewLineSignature] and share it.
type LineSignature struct {
	Action Action
	// Operator is the workload that logged the line, as in [Source].
	Operator string
	// Controller is the value of the line's controller key.
	Controller string
	// Logger is the logger's name, unless it is a library's, which names no controller.
	Logger string
	// Type is what the line states about the object that it is filed under.
	Type Type
	// KindHint is a kind that the line only suggests, such as "Beacon" in a
	// maybe-start. It is taken where no line states a kind.
	KindHint string
	// Mark tells apart the wordings that each prove a pass where there are no ids:
	// the phrase that matched for a start, end or failure, and the message without its
	// variable parts for a maybe-start or an error. It is empty with a pass id.
	Phrase    string
	HasPass   bool
	Precision Precision
	// Joined is set by the detector on lines that stated no namespace and were filed
	// under one, so that the join can be undone.
	Joined bool

	id ID
}

// NewLineSignature returns a shareable LineSignature, which must not be changed afterwards.
func NewLineSignature(v LineSignature) *LineSignature {
	flags := string([]byte{byte(v.Action), byte(v.Precision), bit(v.HasPass), bit(v.Type.Group.Known), bit(v.Joined)})
	v.id = NewID(flags, v.Operator, v.Controller, v.Logger,
		v.Type.Group.Value, string(v.Type.Kind), string(v.Type.Resource), v.KindHint, v.Phrase)
	return &v
}

// ID is equal for equal signatures.
func (v *LineSignature) ID() ID { return v.id }

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// Observation is one thing that one line tells about one key. A line about a conflict
// gives an [ActionConflict] for each target, and one more observation for the object
// being reconciled, if it names one, even where that object is the target.
type Observation struct {
	// Time is the line's own, refined by the runtime's where it has whole seconds only.
	Time Time
	// Order breaks ties in Time within a source: the runtime's time, else the line number.
	// It is no part of the identity.
	Order int64
	// Line is a hash of the line's source, runtime time, text and rank. It is zero for
	// a line with a pass id and no Detail, which says nothing new when it is repeated.
	Line uint64
	// Pass is a hash of the pass id, or zero. Ids that only count up include the source.
	Pass      uint64
	Signature *LineSignature
	Source    *Source
	// Text is the raw line, as evidence. Lines with a Detail have it; of other lines,
	// only one in [TextSampling] does, chosen by hash so that batching does not matter.
	Text string
	// Detail is set for conflicts, failures, audit events and snapshots.
	Detail *Detail
}

// Evidence returns the observation's raw line.
func (o *Observation) Evidence() Evidence {
	return Evidence{Time: o.Time, Source: o.Source.Label(), Text: o.Text}
}

// TextSampling is how many ordinary pass lines there are for each that keeps its text.
const TextSampling = 16

// Bounds on the text that an observation carries, in bytes.
const (
	MaxText  = 1024
	MaxError = 400
	MaxName  = 253
)

// Detail is what an observation tells beyond its action.
type Detail struct {
	// Echo is a hash of the line's wording, which tells a repeated rejection from an
	// echo: its caller field or, with none, its message without the variable parts.
	Echo uint64
	// Error is the error's text, or the message where the line has no error field.
	Error string
	// Site is the first stack frame in the operator's own code, as "dir/file.go:131".
	Site string
	// Rejected is set on the reconciled object's observation when the line reports a
	// conflict, and names the first target. Its Cluster is empty.
	Rejected *Object
	// Parent is set on a conflict, and names the object being reconciled where the
	// line states one. Its Cluster is empty.
	Parent *Object
	// Write is set on a write or a rejection.
	Write *Write
	// Snapshot is set on a snapshot, and on a rejection whose action had the status that
	// the writer wanted.
	Snapshot *Snapshot
}

// Entry is the observations about one key.
type Entry struct {
	Key          Key
	Observations []Observation
}

// Batch is all that one request or one run of files told about a cluster.
// Every string in it is valid UTF-8 without NUL.
type Batch struct {
	Entries []*Entry
	Sources []*SourceStats
}
