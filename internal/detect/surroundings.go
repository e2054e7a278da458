package detect

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/model"
)

// ClusterLookup is what is known beyond the key being judged.
type ClusterLookup interface {
	// LastLine is the latest time on any line from a workload, or zero.
	LastLine(model.Workload) model.Time
	// Named returns the objects of a key that have a trace.
	Named(model.Key) []model.ObjectSummary
	// Rewritten returns the objects whose trace has a burst of writes.
	Rewritten() []model.ObjectSummary
}

// NoLookup is the surroundings of a key that is judged for its own facts alone.
type NoLookup struct{}

// LastLine implements [ClusterLookup].
func (NoLookup) LastLine(model.Workload) model.Time { return 0 }

// Named implements [ClusterLookup].
func (NoLookup) Named(model.Key) []model.ObjectSummary { return nil }

// Rewritten implements [ClusterLookup].
func (NoLookup) Rewritten() []model.ObjectSummary { return nil }

// memory is [ClusterLookup] for evidence that is all at hand.
type memory struct {
	lastLines map[model.Workload]model.Time
	named     map[model.Key][]model.ObjectSummary
	rewritten []model.ObjectSummary
}

func (m *memory) LastLine(workload model.Workload) model.Time { return m.lastLines[workload] }
func (m *memory) Named(key model.Key) []model.ObjectSummary   { return m.named[key] }
func (m *memory) Rewritten() []model.ObjectSummary            { return m.rewritten }

func newMemory(batches []model.Batch) *memory {
	m := &memory{lastLines: map[model.Workload]model.Time{}, named: map[model.Key][]model.ObjectSummary{}}
	for _, batch := range batches {
		for _, stats := range batch.Sources {
			workload := stats.Source.Workload()
			m.lastLines[workload] = max(m.lastLines[workload], stats.LastLine)
		}
	}
	return m
}

func (m *memory) learn(objects []model.ObjectSummary) {
	for _, object := range objects {
		if object.ClusterFacts == nil {
			continue
		}
		m.named[object.Key] = append(m.named[object.Key], object)
		if object.ClusterFacts.Burst != nil {
			m.rewritten = append(m.rewritten, object)
		}
	}
}

func (c Cast) fromCluster() bool {
	return slices.ContainsFunc(c, func(signature *model.LineSignature) bool { return signature.Action.FromCluster() })
}
