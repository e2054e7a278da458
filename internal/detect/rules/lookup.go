package rules

import "github.com/loopwatch/loopwatch/internal/model"

// ClusterLookup tells what is known beyond the key being evaluated. Only explanations and
// endings use it. Stored state never depends on it, so a replay gives the same state.
type ClusterLookup interface {
	// LastLine is the latest time on any line from a workload, or zero.
	LastLine(model.Workload) model.Time
	// Conduct is what all the lines from a workload show of it.
	Conduct(model.Workload) model.Conduct
	// Fault returns the latest operator fault that has stopped a workload from working, or nil.
	Fault(model.Workload) *Fault
	// Stopped returns the operators that have such a fault open.
	Stopped() []model.Workload
	// Named returns the objects of a key that an audit event or a snapshot has shown.
	Named(model.Key) []model.ObjectSummary
	// Rewritten returns the objects that have had a burst of writes, a fight or a hot loop.
	Rewritten() []model.ObjectSummary
}

// Fault is an operator fault, as far as the objects that wait on it need to know.
type Fault struct {
	// Group and Site lead to its problem.
	Group    model.ID
	Site     string
	Cause    model.Cause
	LastSeen model.Time
}

// StoppingCauses are the operator faults that keep objects waiting.
var StoppingCauses = []model.Cause{CauseCrash, CauseLeaseLost, CauseForbidden, CauseMissingCRD, CauseDown}

// NoLookup knows nothing beyond the key.
type NoLookup struct{}

// LastLine implements [ClusterLookup].
func (NoLookup) LastLine(model.Workload) model.Time { return 0 }

// Conduct implements [ClusterLookup].
func (NoLookup) Conduct(model.Workload) model.Conduct { return model.Conduct{} }

// Fault implements [ClusterLookup].
func (NoLookup) Fault(model.Workload) *Fault { return nil }

// Stopped implements [ClusterLookup].
func (NoLookup) Stopped() []model.Workload { return nil }

// Named implements [ClusterLookup].
func (NoLookup) Named(model.Key) []model.ObjectSummary { return nil }

// Rewritten implements [ClusterLookup].
func (NoLookup) Rewritten() []model.ObjectSummary { return nil }
