package model

// Timeline is what happened to one object, in equal steps of time.
type Timeline struct {
	From  Time `json:"from"`
	Until Time `json:"until"`
	// Clipped tells that there is earlier evidence in the range, which was too much to read.
	Clipped bool           `json:"clipped"`
	Lanes   []TimelineLane `json:"lanes"`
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
	Restarts  []Restart            `json:"restarts"`
}

// Restart is a new pod's first pass.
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
