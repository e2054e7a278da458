package model

// Churn is a run of changes to one field that a watch has seen. It covers the whole run so
// far, so a snapshot that is lost or repeated changes no count.
type Churn struct {
	Field string `json:"field" cbor:"field"`
	// Managers are the one or two field managers that made the changes.
	Managers []string `json:"managers" cbor:"managers"`
	Count    int64    `json:"count" cbor:"count"`
	First    Time     `json:"first" cbor:"first"`
	Last     Time     `json:"last" cbor:"last"`
}

// Fight is a span of time in which two writers undid each other's changes to an object.
type Fight struct {
	Writers [2]Writer `json:"writers" cbor:"writers"`
	First   Time      `json:"first" cbor:"first"`
	Last    Time      `json:"last" cbor:"last"`
	// Rejected tells that they also lose writes to each other, so that it is reported as a conflict.
	Rejected bool  `json:"rejected" cbor:"rejected"`
	Changes  int64 `json:"changes,omitempty" cbor:"changes,omitempty"`
}

// Loop is a span of time in which an object was in a hot loop.
type Loop struct {
	Operator string `json:"operator" cbor:"operator"`
	First    Time   `json:"first" cbor:"first"`
	Last     Time   `json:"last" cbor:"last"`
	// Logged tells that the operator's log shows the loop's passes.
	Logged bool `json:"logged" cbor:"logged"`
	// Changes counts its passes or writes. Writer and Field are set where a watch saw one field manager make them.
	Changes int64  `json:"changes,omitempty" cbor:"changes,omitempty"`
	Writer  string `json:"writer,omitempty" cbor:"writer,omitempty"`
	Field   string `json:"field,omitempty" cbor:"field,omitempty"`
}
