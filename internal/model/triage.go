package model

// TriageState is what people have said about a problem. Whether it is still going on is
// its [State], which only evidence changes.
type TriageState string

// The triage states.
const (
	TriageNew          TriageState = "new"
	TriageAcknowledged TriageState = "acknowledged"
	// TriageMuted lasts until a time, and then reads as acknowledged.
	TriageMuted    TriageState = "muted"
	TriageResolved TriageState = "resolved"
	// TriageRegressed is a problem that was marked resolved and has come back.
	TriageRegressed TriageState = "regressed"
)

// Triage is what someone last said about a problem.
type Triage struct {
	State  TriageState `json:"state"`
	Reason OrNull      `json:"reason"`
	By     OrNull      `json:"by"`
	At     Time        `json:"at"`
	// Until is when a mute ends.
	Until Time `json:"until"`
	// Expired tells that it was a mute, which has ended.
	Expired bool `json:"expired,omitempty"`
}
