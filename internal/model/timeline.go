package model

// Timeline is what happened to one object, in equal steps of time.
type Timeline struct {
	From  Time `json:"from"`
	Until Time `json:"until"`
	// Clipped tells that there is earlier evidence in the range, which has expired or was too much to read.
	Clipped bool `json:"clipped"`
	// Before EstimatedUntil, which may be zero, only samples of the evidence were read.
	EstimatedUntil Time           `json:"estimated_until"`
	Lanes          []TimelineLane `json:"lanes"`
	// Lines are raw lines from the range, oldest first: the latest few of each event.
	Lines []TimelineLine `json:"lines"`

	// Status is the latest snapshot, taken at StatusAt, or nil.
	Status   *Snapshot `json:"status"`
	StatusAt Time      `json:"status_at"`
	// Outcomes has what last happened for each controller, to compare with the status.
	Outcomes []LastOutcome `json:"outcomes"`
}

// TimelineSteps is the length of each series in a [TimelineLane].
const TimelineSteps = 120

// TimelineLane is one controller's part from the logs, or one writer's from the audit log.
type TimelineLane struct {
	Name    string `json:"name"`
	Audited bool   `json:"audited"`
	// A controller has no Writes, and a writer no Passes or Failures.
	Passes    [TimelineSteps]int64 `json:"passes"`
	Conflicts [TimelineSteps]int64 `json:"conflicts"`
	Failures  [TimelineSteps]int64 `json:"failures"`
	Writes    [TimelineSteps]int64 `json:"writes"`
	// StatusWrites are those of the Writes that were to status.
	StatusWrites [TimelineSteps]int64 `json:"status_writes"`
	Restarts     []Restart            `json:"restarts"`
	// Replicas is the most pods of a controller that worked on the object side by side.
	Replicas int `json:"replicas"`
}

// Restart is the first pass of a pod that replaced another.
type Restart struct {
	Time  Time   `json:"time"`
	Pod   string `json:"pod"`
	Image OrNull `json:"image"`
}

// TimelineLine is a raw line and what it was taken to say, such as "conflict" or "snapshot".
type TimelineLine struct {
	Evidence
	Event string `json:"event"`
}

// LastOutcome is how a controller's latest finished pass went.
type LastOutcome struct {
	Controller string `json:"controller"`
	Time       Time   `json:"time"`
	Failed     bool   `json:"failed"`
	Error      OrNull `json:"error"`
}
