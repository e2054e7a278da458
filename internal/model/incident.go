package model

import "cmp"

// IncidentType is what is wrong. Package rules has the values.
type IncidentType string

// Cause is why it is wrong. Package rules has the values.
type Cause string

// State tells whether an incident or a problem is still going on.
type State string

// The states.
const (
	StateOpen     State = "open"
	StateResolved State = "resolved"
)

// Endings tell how a resolved incident ended.
const (
	// EndedRecovered means that later evidence shows the trouble to be over.
	EndedRecovered OrNull = "recovered"
	// EndedSilent means that the source merely stopped.
	EndedSilent OrNull = "silent"
)

// Evidence is one raw line behind an incident.
type Evidence struct {
	Time   Time   `json:"time" cbor:"time"`
	Source string `json:"source" cbor:"source"`
	Text   string `json:"text" cbor:"text"`
}

// Incident is one thing wrong with one object over a span of time.
type Incident struct {
	ID      ID           `json:"id"`
	Problem ID           `json:"problem"`
	Type    IncidentType `json:"type"`
	Cause   Cause        `json:"cause"`
	// Severity is the highest that the incident reached; CurrentSeverity is none once resolved.
	Severity        Severity `json:"severity"`
	CurrentSeverity Severity `json:"current_severity"`
	State           State    `json:"state"`
	Ending          OrNull   `json:"ending"`

	Object            Object `json:"object"`
	ObjectID          ID     `json:"object_id"`
	Operator          OrNull `json:"operator"`
	OperatorNamespace OrNull `json:"operator_namespace"`
	Controller        OrNull `json:"controller"`

	FirstSeen Time `json:"first_seen"`
	LastSeen  Time `json:"last_seen"`
	EndedAt   Time `json:"ended_at"`
	// Count is of conflicts for a conflict, passes for a hot loop, and failed passes for an
	// error loop or a stall. It is at least 1.
	Count int64 `json:"count"`
	// PerMinute is the mean rate of what is counted, or nil where the times do not tell.
	PerMinute *float64 `json:"per_minute"`

	// Retried tells of a conflict that its last rejected write was seen to be retried with success.
	Retried bool `json:"retried,omitempty"`
	// ElectionLock tells of a conflict that leader election lost it.
	ElectionLock bool `json:"election_lock,omitempty"`

	Writers []string `json:"writers"`
	Site    OrNull   `json:"site"`
	Error   OrNull   `json:"error"`
	Images  []string `json:"images"`
	// Field is the one that two managers keep flipping.
	Field OrNull `json:"field"`
	// Related is the other object involved: the one being reconciled when a child's
	// write is rejected, the child that a loop rewrites, or a missing dependency.
	Related *Object `json:"related"`

	// Summary is one sentence, Advice the first step for on-call, and Fix is for the operator's author.
	Summary string `json:"summary"`
	Advice  string `json:"advice"`
	Fix     string `json:"fix"`
	// Observed is what the evidence shows, Inferred what is concluded from it, and Missing
	// the sources that would settle what is left open. Each item is a sentence.
	Observed []string `json:"observed"`
	Inferred []string `json:"inferred"`
	Missing  []string `json:"missing"`
	// Evidence is left out of the API's lists.
	Evidence []Evidence `json:"evidence,omitempty"`
}

// ByHarm orders incidents for a reader: what is going on now, then what was worst,
// then what is largest.
func ByHarm(a, b Incident) int {
	return cmp.Or(
		cmp.Compare(b.HarmRank(), a.HarmRank()),
		cmp.Compare(b.Count, a.Count),
		cmp.Compare(a.ID, b.ID),
	)
}

// HarmRank is larger for an incident that matters more.
func (i Incident) HarmRank() int { return harmRank(i.CurrentSeverity, i.Severity) }

// harmRank puts anything that did harm above anything harmless, open or not.
func harmRank(current, highest Severity) int {
	if highest <= SeverityInfo {
		return int(current)
	}
	return int(current)*4 + int(highest)
}

// Problem is one cause across objects: one bug on 500 objects is one problem.
type Problem struct {
	ID              ID           `json:"id"`
	Cluster         string       `json:"cluster"`
	Type            IncidentType `json:"type"`
	Cause           Cause        `json:"cause"`
	Severity        Severity     `json:"severity"`
	CurrentSeverity Severity     `json:"current_severity"`
	State           State        `json:"state"`

	Operator          OrNull `json:"operator"`
	OperatorNamespace OrNull `json:"operator_namespace"`
	Controller        OrNull `json:"controller"`
	Site              OrNull `json:"site"`

	// Objects and Incidents are how many there are of each, and Count sums the incidents' counts.
	Objects   int64 `json:"objects"`
	Incidents int64 `json:"incidents"`
	Count     int64 `json:"count"`
	FirstSeen Time  `json:"first_seen"`
	LastSeen  Time  `json:"last_seen"`

	// Worst is the incident that the summary and the advice are taken from.
	Worst   ID     `json:"worst_incident"`
	Summary string `json:"summary"`
	Advice  string `json:"advice"`

	// Images are those that it did harm in, oldest first. GoneSince is the first of the newer
	// images that it was not seen in, with their passes, or nil.
	Images      []string  `json:"images"`
	FirstSeenIn OrNull    `json:"first_seen_in"`
	GoneSince   *ImageRun `json:"gone_since"`
	Triage      Triage    `json:"triage"`
}

// HarmRank is larger for a problem that matters more.
func (p Problem) HarmRank() int { return harmRank(p.CurrentSeverity, p.Severity) }

// Findings is all that the detector concludes from some evidence.
type Findings struct {
	// Objects are ordered busiest first; Incidents and Problems by harm.
	Objects   []ObjectSummary `json:"objects"`
	Incidents []Incident      `json:"incidents"`
	Problems  []Problem       `json:"problems"`
	// MostWritten are the objects that a watch saw change most often, in that order.
	MostWritten []WrittenObject `json:"most_written,omitempty"`
	// Ignored has an item for each ignore rule, in the file's order.
	Ignored []Ignored `json:"ignored,omitempty"`
	// ConfigWarnings tell of settings that had no effect.
	ConfigWarnings []string `json:"-"`
	// Busy are the objects that a longer scan may find in a loop, the fastest first.
	Busy []BusyObject `json:"-"`
	// InDoubt are the objects that have a last failure, with or without counts.
	InDoubt []ObjectSummary `json:"-"`
	// LimitHits counts the objects that reached each of the detector's limits, by its name.
	LimitHits map[string]int64 `json:"-"`
}

// Ignored is what one ignore rule kept out of the findings.
type Ignored struct {
	Rule      string `json:"rule"`
	Incidents int    `json:"incidents"`
	Objects   int    `json:"objects"`
	// Severity and Summary are those of the worst incident.
	Severity Severity `json:"severity"`
	Summary  OrNull   `json:"summary"`
}
