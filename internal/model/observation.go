package model

import "time"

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
	// a line with a pass id and no Detail: a repeat of that changes no count.
	Line uint64
	// Pass is a hash of the pass id, or zero. Ids that only count up include the source.
	Pass      uint64
	Signature *LineSignature
	Source    *Source
	// Text is the raw line, as evidence. Lines with a Detail have it; of other lines,
	// only one in [TextSampling] does, chosen by hash so that batching does not matter.
	Text string
	// Detail is set for conflicts, failures, audit events and snapshots. A step with no pass id
	// has one too, with only the hash of its message as Echo.
	Detail *Detail
}

// Evidence returns the observation's raw line.
func (o *Observation) Evidence() Evidence {
	return Evidence{Time: o.Time, Source: o.Source.Label(), Text: o.Text}
}

// IsUndatedSnapshot reports whether the observation came from the cluster with no time of its own.
func (o *Observation) IsUndatedSnapshot() bool {
	return o.Time == 0 && o.Signature.Action.FromCluster()
}

// Size estimates the bytes of memory that the observation holds, with its share of a slice's spare room.
func (o *Observation) Size() int {
	const plain, detail, snapshot = 96, 256, 1024
	switch {
	case o.Detail == nil:
		return plain + len(o.Text)
	case o.Detail.Snapshot == nil:
		return plain + len(o.Text) + detail + len(o.Detail.Error)
	}
	return plain + len(o.Text) + detail + snapshot
}

// TextSampling is how many ordinary pass lines there are for each that keeps its text.
const TextSampling = 16

// Bounds on the text that an observation carries, in bytes.
const (
	MaxText  = 1024
	MaxError = 400
	MaxName  = 253
)

// MaxFields is how many of the fields that one write changed are named.
const MaxFields = 6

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
	// Gone marks an error which only says that the object has been deleted.
	Gone bool
	// Loose marks a failure that any program could have logged.
	Loose bool
	// Tentative marks a failure that is withdrawn if its pass goes on to log a success.
	Tentative bool
	// ElectionLock marks a conflict that leader election lost.
	ElectionLock bool
	// Wait is how long a request was throttled.
	Wait time.Duration
	// Write is set on a write or a rejection.
	Write *Write
	// Fields are the paths that a write changed, as far as its audit event tells.
	Fields []string
	// Snapshot is set on a snapshot, and on a rejection whose audit event had the
	// status that the writer wanted. An audited delete has it if the event shows the object.
	Snapshot *Snapshot
	// Event is set on an Event.
	Event *Event
	// Operator is set on a [SignStatus].
	Operator *OperatorStatus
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
