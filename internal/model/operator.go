package model

import "time"

// OperatorStatus is what an operator's Pods, workload and Leases show at one time.
type OperatorStatus struct {
	// Proof says why the workload is known to be an operator. It is empty for a guess.
	Proof string `json:"proof,omitempty" cbor:"proof,omitempty"`
	// Removed tells that it was deleted or scaled to zero.
	Removed bool `json:"removed,omitempty" cbor:"removed,omitempty"`
	// Working tells that it holds a Lease, or runs and has none that has lapsed.
	Working bool           `json:"working,omitempty" cbor:"working,omitempty"`
	Down    *Downtime      `json:"down,omitempty" cbor:"down,omitempty"`
	Exit    *ContainerExit `json:"exit,omitempty" cbor:"exit,omitempty"`
}

// Downtime is a time in which an operator should work, and does not.
type Downtime struct {
	Since Time `json:"since" cbor:"since"`
	// Lease, as namespace/name, has lapsed and was last Renewed then. It is empty if no pod runs and no Lease tells.
	Lease   string `json:"lease,omitempty" cbor:"lease,omitempty"`
	Renewed Time   `json:"renewed,omitempty" cbor:"renewed,omitempty"`
	// Reason is why no pod runs, as in "ImagePullBackOff". It is empty if one does.
	Reason string `json:"reason,omitempty" cbor:"reason,omitempty"`
}

// ContainerExit is the latest end of a container, from its pod's status.
type ContainerExit struct {
	// Started and Ended bound the run that ended. Either may be zero.
	Started Time   `json:"started,omitempty" cbor:"started,omitempty"`
	Ended   Time   `json:"ended,omitempty" cbor:"ended,omitempty"`
	Reason  string `json:"reason,omitempty" cbor:"reason,omitempty"`
	Code    int32  `json:"code" cbor:"code"`
	// Restarts counts over the pod's life, which began at PodStarted.
	Restarts   int64 `json:"restarts" cbor:"restarts"`
	PodStarted Time  `json:"pod_started,omitempty" cbor:"pod_started,omitempty"`
	// BackingOff tells of CrashLoopBackOff, and Delay is the wait that the kubelet states for it.
	BackingOff bool          `json:"backing_off,omitempty" cbor:"backing_off,omitempty"`
	Delay      time.Duration `json:"delay,omitempty" cbor:"delay,omitempty"`
	// UnreadySince is zero for a pod that is ready.
	UnreadySince Time `json:"unready_since,omitempty" cbor:"unready_since,omitempty"`
	// OtherLeads tells that another replica holds the Lease.
	OtherLeads bool `json:"other_leads,omitempty" cbor:"other_leads,omitempty"`
}

// OutOfMemory reports whether the kernel killed the container for its use of memory.
func (e *ContainerExit) OutOfMemory() bool { return e.Reason == "OOMKilled" }
