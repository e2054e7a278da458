package model

import "slices"

// Heartbeat is what a scan says of itself, regularly and when it ends. Only the latest counts.
type Heartbeat struct {
	// At and Began are by the API server's clock.
	At    Time `json:"at" cbor:"at"`
	Began Time `json:"began" cbor:"began"`
	// Collector tells that the scan is meant to run until stopped, so that its silence is a fault.
	Collector bool `json:"collector" cbor:"collector,omitempty"`
	// ReadsLogs tells that the scan is following operators' logs now. If no line comes, they are
	// quiet, and their logs have not stopped.
	ReadsLogs bool `json:"reads_logs" cbor:"reads_logs,omitempty"`
	// Unseen has a sentence for each thing that the scan was denied or could not keep up with.
	Unseen []string `json:"unseen" cbor:"unseen,omitempty"`
}

// LaterHeartbeat returns the later of two, either of which may be nil. Their order changes nothing.
func LaterHeartbeat(a, b *Heartbeat) *Heartbeat {
	switch {
	case a == nil:
		return b
	case b == nil || a.At > b.At || a.At == b.At && slices.Compare(a.Unseen, b.Unseen) > 0:
		return a
	default:
		return b
	}
}
