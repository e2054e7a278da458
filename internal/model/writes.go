package model

// Writes counts the changes to an object that a watch has seen. It covers the whole watch so far,
// so a snapshot that is lost or repeated changes no count.
type Writes struct {
	Count int64 `json:"count" cbor:"count"`
	// Since is when the watch first saw the object.
	Since Time `json:"since" cbor:"since"`
	// Writer is the field manager that changed one field most often, and Field is that field.
	// Kubernetes' own controllers come last.
	// Both are empty where managedFields shows neither.
	Writer string `json:"writer,omitempty" cbor:"writer,omitempty"`
	Field  string `json:"field,omitempty" cbor:"field,omitempty"`
	// OtherWriter changed the same field about as often, as in a fight.
	OtherWriter string `json:"other_writer,omitempty" cbor:"other_writer,omitempty"`
	// Run is the latest writes with no pause between them, but for those of Kubernetes' own
	// controllers. Its times are the watch's.
	Run *Churn `json:"run,omitempty" cbor:"run,omitempty"`
}

// BusyObject was being written above the rate of a hot loop when a scan ended, and has no incident.
type BusyObject struct {
	Object        Object
	Writer, Field string
	PerMinute     float64
}

// WrittenObject is one row of the table of most-written objects.
type WrittenObject struct {
	Object Object `json:"object"`
	Writer string `json:"writer"`
	// OtherWriter is the other side of a fight over the field.
	OtherWriter string `json:"other_writer,omitempty"`
	Field       string `json:"field"`
	Writes      int64  `json:"writes"`
	// PerMinute is the average over the time for which the object was watched.
	PerMinute float64 `json:"per_minute"`
}

// Owner is the object on whose behalf a controller writes another.
type Owner struct {
	Type Type `json:"type" cbor:"type"`
	// Namespace is the child's if an owner reference names the owner, which may yet be cluster-scoped.
	Namespace string `json:"namespace,omitempty" cbor:"namespace,omitempty"`
	Name      string `json:"name" cbor:"name"`
	// ByEvent tells that no owner reference says so, but an Event about the owner.
	ByEvent bool `json:"by_event,omitempty" cbor:"by_event,omitempty"`
}
