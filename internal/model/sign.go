package model

import "cmp"

// Sign is what a line tells about the operator's process. The values are stored.
type Sign string

// The signs.
const (
	// SignStart and SignCandidacy are each logged once as the process starts: by its manager,
	// and as it asks for the lease. SignStop is logged when it begins to shut down.
	SignStart     Sign = "start"
	SignCandidacy Sign = "candidacy"
	SignStop      Sign = "stop"
	// SignCrash is the Go runtime's last word, and SignExit the manager's.
	SignCrash Sign = "crash"
	SignExit  Sign = "exit"
	// SignLeaseError is one failed request for the lease, and SignLeaseLost the end of trying.
	SignLeaseError Sign = "lease-error"
	SignLeaseLost  Sign = "lease-lost"
	// SignLeaseExit and SignMissingCRDExit are exits whose error gives that reason.
	SignLeaseExit      Sign = "lease-exit"
	SignMissingCRDExit Sign = "missing-crd-exit"
	SignForbidden      Sign = "forbidden"
	SignMissingCRD     Sign = "missing-crd"
	SignThrottled      Sign = "throttled"
	// SignWatchError is a list or a watch that failed for any other reason.
	SignWatchError Sign = "watch-error"
	// SignError is any other error that names no object.
	SignError Sign = "error"
	// SignStatus comes from a scan and not from the log. Its detail has an [OperatorStatus].
	SignStatus Sign = "status"
)

// IsError reports whether the sign is an error that is known only by its wording.
func (s Sign) IsError() bool { return s == SignError || s == SignWatchError }

// Exits reports whether the process ends after the sign, and not because it was told to.
func (s Sign) Exits() bool {
	return s == SignCrash || s == SignExit || s == SignLeaseExit || s == SignMissingCRDExit
}

// OperatorKind is the kind of the stand-in that an operator's signs are filed under. It is
// no Kubernetes object, so it has incidents and is in no list of objects.
const OperatorKind = "(operator)"

// IsOperator reports whether the type is that of an operator's stand-in.
func (t Type) IsOperator() bool { return t.Kind == OperatorKind }

// Key is what the workload's signs are filed under.
func (w Workload) Key() Key {
	return Key{Namespace: Part{Value: w.Namespace, Known: w.Namespace != ""}, Name: cmp.Or(w.Name, "(unnamed)")}
}
