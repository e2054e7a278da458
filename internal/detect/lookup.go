package detect

import (
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// memoryLookup is the [rules.ClusterLookup] for evidence that is all in memory.
type memoryLookup struct {
	lastLines map[model.Workload]model.Time
	conducts  map[model.Workload]model.Conduct
	faults    map[model.Key]*rules.Fault
	stopped   []model.Workload
	named     map[model.Key][]model.ObjectSummary
	rewritten []model.ObjectSummary
}

func (m *memoryLookup) LastLine(workload model.Workload) model.Time { return m.lastLines[workload] }
func (m *memoryLookup) Named(key model.Key) []model.ObjectSummary   { return m.named[key] }
func (m *memoryLookup) Stopped() []model.Workload                   { return m.stopped }
func (m *memoryLookup) Rewritten() []model.ObjectSummary            { return m.rewritten }

func (m *memoryLookup) Conduct(workload model.Workload) model.Conduct { return m.conducts[workload] }

func newMemoryLookup(sources []*model.SourceStats) *memoryLookup {
	m := &memoryLookup{lastLines: map[model.Workload]model.Time{}, named: map[model.Key][]model.ObjectSummary{}}
	m.conducts, m.faults = map[model.Workload]model.Conduct{}, map[model.Key]*rules.Fault{}
	for _, stats := range sources {
		workload := stats.Source.Workload()
		m.lastLines[workload] = max(m.lastLines[workload], stats.LastLine)
		conduct := m.conducts[workload]
		conduct.Add(stats.Conduct)
		m.conducts[workload] = conduct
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

func (m *memoryLookup) Fault(workload model.Workload) *rules.Fault { return m.faults[workload.Key()] }

// addFaults keeps the latest stopping fault among the findings of an operator's key.
func (m *memoryLookup) addFaults(key model.Key, findings []rules.Finding) {
	for i := range findings {
		f, known := &findings[i], m.faults[key]
		if f.Type != rules.TypeOperatorFault || !slices.Contains(rules.StoppingCauses, f.Cause) {
			continue
		}
		if workload := (model.Workload{Namespace: key.Namespace.Value, Name: key.Name}); f.State == model.StateOpen && !slices.Contains(m.stopped, workload) {
			m.stopped = append(m.stopped, workload)
		}
		if known == nil || f.LastSeen > known.LastSeen {
			m.faults[key] = &rules.Fault{Group: f.ProblemGroup(), Cause: f.Cause, LastSeen: f.LastSeen}
			if f.Wording == "" {
				m.faults[key].Site = string(f.Site)
			}
		}
	}
}

// emptyLookup answers as [rules.NoLookup] does, and notes that it was asked. It embeds nothing, so
// that a new question cannot go unnoted.
type emptyLookup struct{ asked bool }

func ask[T any](l *emptyLookup) (nothing T) { //nolint:unparam // Knowing nothing is its job.
	l.asked = true
	return nothing
}

func (l *emptyLookup) LastLine(model.Workload) model.Time    { return ask[model.Time](l) }
func (l *emptyLookup) Conduct(model.Workload) model.Conduct  { return ask[model.Conduct](l) }
func (l *emptyLookup) Fault(model.Workload) *rules.Fault     { return ask[*rules.Fault](l) }
func (l *emptyLookup) Stopped() []model.Workload             { return ask[[]model.Workload](l) }
func (l *emptyLookup) Named(model.Key) []model.ObjectSummary { return ask[[]model.ObjectSummary](l) }
func (l *emptyLookup) Rewritten() []model.ObjectSummary      { return ask[[]model.ObjectSummary](l) }
