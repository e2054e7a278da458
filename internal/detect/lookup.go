package detect

import "github.com/loopwatch/loopwatch/internal/model"

// memoryLookup is the [rules.ClusterLookup] for evidence that is all in memory.
type memoryLookup struct {
	lastLines map[model.Workload]model.Time
	conducts  map[model.Workload]model.Conduct
	named     map[model.Key][]model.ObjectSummary
	rewritten []model.ObjectSummary
}

func (m *memoryLookup) LastLine(workload model.Workload) model.Time { return m.lastLines[workload] }
func (m *memoryLookup) Named(key model.Key) []model.ObjectSummary   { return m.named[key] }
func (m *memoryLookup) Rewritten() []model.ObjectSummary            { return m.rewritten }

func (m *memoryLookup) Conduct(workload model.Workload) model.Conduct { return m.conducts[workload] }

func newMemoryLookup(batches []model.Batch) *memoryLookup {
	m := &memoryLookup{lastLines: map[model.Workload]model.Time{}, named: map[model.Key][]model.ObjectSummary{}}
	m.conducts = map[model.Workload]model.Conduct{}
	for _, batch := range batches {
		for _, stats := range batch.Sources {
			workload := stats.Source.Workload()
			m.lastLines[workload] = max(m.lastLines[workload], stats.LastLine)
			conduct := m.conducts[workload]
			conduct.Add(stats.Conduct)
			m.conducts[workload] = conduct
		}
	}
	return m
}

func (m *memoryLookup) add(objects []model.ObjectSummary) {
	for _, object := range objects {
		if object.ClusterFacts == nil {
			continue
		}
		m.named[object.Key] = append(m.named[object.Key], object)
		if object.ClusterFacts.Busy() {
			m.rewritten = append(m.rewritten, object)
		}
	}
}
