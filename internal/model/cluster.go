package model

import (
	"cmp"
	"strings"
)

// Writer is a client of the API server, as an audit event names it.
type Writer struct {
	User string `json:"user" cbor:"user"`
	// Agent is the product in the user agent, which is also the default field manager.
	Agent string `json:"agent,omitempty" cbor:"agent,omitempty"`
	// Pod is known where the client's token is bound to one, and Operator is its workload.
	Pod      string `json:"pod,omitempty" cbor:"pod,omitempty"`
	Operator string `json:"operator,omitempty" cbor:"operator,omitempty"`
}

// ServiceAccount returns the account that the user name stands for, if it does.
func (w Writer) ServiceAccount() (namespace, name string) {
	if account, found := strings.CutPrefix(w.User, "system:serviceaccount:"); found {
		namespace, name, _ = strings.Cut(account, ":")
	}
	return namespace, name
}

// Workload is the best guess at the workload whose logs would tell of this writer.
func (w Writer) Workload() Workload {
	namespace, account := w.ServiceAccount()
	if account == "default" {
		account = ""
	}
	return Workload{namespace, cmp.Or(w.Operator, account, w.Agent, w.User)}
}

// Write is what an audit event tells of one request to change an object.
type Write struct {
	Writer
	// Creates tells that the object is new, and Status that the write is to that subresource.
	Creates bool `cbor:"Creates"`
	Status  bool `cbor:"Status"`
	// Version is the resourceVersion that the write was based on, where it named one.
	Version string `cbor:"Version"`
}

// Snapshot is the few facts about an object that the rules need. It is stored as CBOR:
// a field may be added, but a released key must stay.
type Snapshot struct {
	// Generation and ObservedGeneration are zero where the object has none.
	Generation         int64       `json:"generation,omitempty" cbor:"generation,omitempty"`
	ObservedGeneration int64       `json:"observed_generation,omitempty" cbor:"observed_generation,omitempty"`
	Deleting           bool        `json:"deleting,omitempty" cbor:"deleting,omitempty"`
	Conditions         []Condition `json:"conditions,omitempty" cbor:"conditions,omitempty"`
	Flags              []Flag      `json:"flags,omitempty" cbor:"flags,omitempty"`
	Managers           []Manager   `json:"managers,omitempty" cbor:"managers,omitempty"`
	// SecretRefs are the Secrets that the spec refers to.
	SecretRefs []SecretRef `json:"secret_refs,omitempty" cbor:"secret_refs,omitempty"`
	Flip       *Flip       `json:"flip,omitempty" cbor:"flip,omitempty"`
	// Rewrites is the field that one manager changes again and again, with no pause.
	Rewrites *Churn `json:"rewrites,omitempty" cbor:"rewrites,omitempty"`
	// Reverts is the field that keeps returning to an earlier value. Its count is of those returns.
	Reverts *Churn `json:"reverts,omitempty" cbor:"reverts,omitempty"`
	// DeletionTime is the deletionTimestamp. A pod's is in the future until its grace period is over.
	DeletionTime Time     `json:"deletion_time,omitempty" cbor:"deletion_time,omitempty"`
	Finalizers   []string `json:"finalizers,omitempty" cbor:"finalizers,omitempty"`
	// Created is kept only until a controller has observed the object.
	Created Time `json:"created,omitempty" cbor:"created,omitempty"`
	// Paused tells that reconciliation has been switched off on purpose.
	Paused bool `json:"paused,omitempty" cbor:"paused,omitempty"`
	// Asleep tells that its workload has been switched off on purpose, though it is still reconciled.
	Asleep bool `json:"asleep,omitempty" cbor:"asleep,omitempty"`
	// RequestedBy is the owner of an object that stands for one attempt, such as a request or a run.
	RequestedBy *Requester `json:"requested_by,omitempty" cbor:"requested_by,omitempty"`
	// Owner and Writes are known only to a watch of the API server.
	Owner  *Owner  `json:"owner,omitempty" cbor:"owner,omitempty"`
	Writes *Writes `json:"writes,omitempty" cbor:"writes,omitempty"`
	// Live marks a snapshot from a watch or an audit event, which may have been taken in the middle of a pass.
	Live bool `json:"live,omitempty" cbor:"live,omitempty"`
}

// Requester names an owner in the object's own namespace.
type Requester struct {
	Type Type   `json:"type" cbor:"type"`
	Name string `json:"name" cbor:"name"`
}

// Condition is one of status.conditions.
type Condition struct {
	Type string `json:"type" cbor:"type"`
	// Status is "True", "False" or "Unknown".
	Status             string `json:"status" cbor:"status"`
	Reason             string `json:"reason,omitempty" cbor:"reason,omitempty"`
	Message            string `json:"message,omitempty" cbor:"message,omitempty"`
	ObservedGeneration int64  `json:"observed_generation,omitempty" cbor:"observed_generation,omitempty"`
	// Changed is the latest of its time stamps.
	Changed Time `json:"changed,omitempty" cbor:"changed,omitempty"`
	// Since is its lastTransitionTime, where that is earlier than Changed.
	Since Time `json:"since,omitempty" cbor:"since,omitempty"`
}

// Transition is when the condition took its present status, or zero.
func (c Condition) Transition() Time { return cmp.Or(c.Since, c.Changed) }

func (c Condition) String() string { return c.Type + "=" + c.Status }

// Flag is a boolean field directly under status.
type Flag struct {
	Name  string `json:"name" cbor:"name"`
	Value bool   `json:"value" cbor:"value"`
}

// Manager is one entry of managedFields.
type Manager struct {
	Name string `json:"name" cbor:"name"`
	// Status tells that the entry is for the status subresource.
	Status bool `json:"status,omitempty" cbor:"status,omitempty"`
	Time   Time `json:"time,omitempty" cbor:"time,omitempty"`
	// Spec tells that the entry owns a part of the spec.
	Spec bool `json:"spec,omitempty" cbor:"spec,omitempty"`
}

// SecretRef names a Secret. An empty namespace is the object's own.
type SecretRef struct {
	Namespace string `json:"namespace,omitempty" cbor:"namespace,omitempty"`
	Name      string `json:"name" cbor:"name"`
}

// Flip is a field that two managers keep taking from each other. It covers the whole run
// of changes so far, so a snapshot that is lost or repeated changes no count.
type Flip struct {
	Field    string    `json:"field" cbor:"field"`
	Managers [2]string `json:"managers" cbor:"managers"`
	Count    int64     `json:"count" cbor:"count"`
	First    Time      `json:"first" cbor:"first"`
	Last     Time      `json:"last" cbor:"last"`
}

// StatusGeneration is the latest generation that any part of status is about, or zero.
func (s *Snapshot) StatusGeneration() int64 {
	observed := s.ObservedGeneration
	for _, c := range s.Conditions {
		observed = max(observed, c.ObservedGeneration)
	}
	return observed
}

// StatusIsBehind reports whether status says that it is about an earlier spec.
func (s *Snapshot) StatusIsBehind() bool {
	observed := s.StatusGeneration()
	return observed > 0 && observed < s.Generation
}

// AwaitsController reports whether status is behind, or still has the -1 that some CRDs start it with.
func (s *Snapshot) AwaitsController() bool {
	return s.StatusIsBehind() || s.StatusGeneration() < 0 && len(s.Conditions) == 0
}

// LastTransition is the latest time stamp on any condition, or zero.
func (s *Snapshot) LastTransition() (last Time) {
	for _, c := range s.Conditions {
		last = max(last, c.Changed)
	}
	return last
}

// HeldSince is a time since which a condition has had its status, or zero. One with no time stamp
// has had it at least since status was last written.
func (s *Snapshot) HeldSince(c Condition) Time { return cmp.Or(c.Transition(), s.LastStatusWrite()) }

// LastSpecChange is the latest write by a manager that owns a part of the spec, or zero.
func (s *Snapshot) LastSpecChange() (last Time) {
	for _, manager := range s.Managers {
		if manager.Spec {
			last = max(last, manager.Time)
		}
	}
	return last
}

// LastStatusWrite is the latest write to the status subresource that managedFields shows.
func (s *Snapshot) LastStatusWrite() Time { return s.lastWrite(true) }

// StatusManager is the field manager that made that write, or empty.
func (s *Snapshot) StatusManager() string {
	last := s.LastStatusWrite()
	for _, manager := range s.Managers {
		if manager.Status && manager.Time == last {
			return manager.Name
		}
	}
	return ""
}

// LastSpecWrite is the latest write to anything but status that managedFields shows.
func (s *Snapshot) LastSpecWrite() Time { return s.lastWrite(false) }

func (s *Snapshot) lastWrite(status bool) (last Time) {
	for _, manager := range s.Managers {
		if manager.Status == status {
			last = max(last, manager.Time)
		}
	}
	return last
}

// ClusterFacts is what audit events and snapshots showed of an object, as far as it can
// explain other objects' incidents.
type ClusterFacts struct {
	// Created is when it was made, where that was seen.
	Created Time `json:"created" cbor:"created"`
	// Exists is the last time that it was seen, and zero once it is deleted.
	Exists Time `json:"exists" cbor:"exists"`
	// TurnedReady is the latest time at which it was seen to have turned ready.
	TurnedReady Time `json:"turned_ready,omitempty" cbor:"turned_ready,omitempty"`
	// Burst is its latest run of many writes in quick succession.
	Burst *Burst `json:"burst,omitempty" cbor:"burst,omitempty"`
	// Fight and Loop are its latest of each, which may account for other objects' writes.
	Fight *Fight `json:"fight,omitempty" cbor:"fight,omitempty"`
	Loop  *Loop  `json:"loop,omitempty" cbor:"loop,omitempty"`
	// Owner is known from a watch. StatusManager is the field manager that last wrote its status.
	Owner         *Owner `json:"owner,omitempty" cbor:"owner,omitempty"`
	StatusManager string `json:"status_manager,omitempty" cbor:"status_manager,omitempty"`
}

// Busy reports whether the object has had a burst of writes, a fight or a loop.
func (f *ClusterFacts) Busy() bool {
	return f != nil && (f.Burst != nil || f.Fight != nil || f.Loop != nil)
}

// Burst is a run of writes by one writer.
type Burst struct {
	Writer Writer `json:"writer" cbor:"writer"`
	Writes int64  `json:"writes" cbor:"writes"`
	First  Time   `json:"first" cbor:"first"`
	Last   Time   `json:"last" cbor:"last"`
}

// DateSnapshots gives a time to what came with none of its own: snapshots and a watch's deletions.
func (b Batch) DateSnapshots(at Time) {
	for _, entry := range b.Entries {
		for i := range entry.Observations {
			if o := &entry.Observations[i]; o.IsUndatedSnapshot() {
				o.Time = at
			}
		}
	}
}
