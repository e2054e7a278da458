package model

import "cmp"

// IncidentType is what is wrong.
type IncidentType string

// The incident types.
const (
	TypeConflict IncidentType = "conflict"
	TypeHotLoop  IncidentType = "hot-loop"
)

// IncidentTypes lists every type.
func IncidentTypes() []IncidentType { return []IncidentType{TypeConflict, TypeHotLoop} }

// Cause is why it is wrong.
type Cause string

// The causes.
const (
	CauseUnknown          Cause = "unknown"
	CauseStaleCache       Cause = "stale-cache"
	CauseCompetingWriter  Cause = "competing-writer"
	CauseDuplicateReplica Cause = "duplicate-replica"
)

// Causes lists every cause.
func Causes() []Cause {
	return []Cause{CauseUnknown, CauseStaleCache, CauseCompetingWriter, CauseDuplicateReplica}
}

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
	Time   Time   `json:"time"`
	Source string `json:"source"`
	Text   string `json:"text"`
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
	// Count is of conflicts for a conflict, and of passes for a loop.
	Count int64 `json:"count"`
	// PerMinute is the mean rate of what is counted, or nil where the times do not tell.
	PerMinute *float64 `json:"per_minute"`

	Writers []string `json:"writers"`
	Site    OrNull   `json:"site"`
	Error   OrNull   `json:"error"`
	Images  []string `json:"images"`
	// Summary is one sentence, and Advice the first step for on-call.
	Summary string `json:"summary"`
	Advice  string `json:"advice"`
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
}

// HarmRank is larger for a problem that matters more.
func (p Problem) HarmRank() int { return harmRank(p.CurrentSeverity, p.Severity) }

// Findings is all that the detector concludes from some evidence.
type Findings struct {
	// Objects are ordered busiest first; Incidents and Problems by harm.
	Objects   []ObjectSummary `json:"objects"`
	Incidents []Incident      `json:"incidents"`
	Problems  []Problem       `json:"problems"`
}
