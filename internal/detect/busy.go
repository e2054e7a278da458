package detect

import (
	"cmp"
	"slices"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/kube"
	"github.com/loopwatch/loopwatch/internal/model"
)

// lastScan returns the last heartbeat of a scan that has an end, or nil.
func lastScan(sources []*model.SourceStats) (last *model.Heartbeat) {
	for _, source := range sources {
		if beat := source.Heartbeat; beat != nil && !beat.Collector {
			last = model.LaterHeartbeat(last, beat)
		}
	}
	return last
}

// busyObjects finds the objects whose writes a scan ended too soon to judge.
func busyObjects(keys []*keyEvidence, results []Result, config *rules.Config, end model.Time) (all []model.BusyObject) {
	anyOpen := slices.ContainsFunc(results, func(r Result) bool { return slices.ContainsFunc(r.Findings, isOpenProblem) })
	var buf buffer
	for i, result := range results {
		for _, o := range result.Objects {
			writes := keys[i].latestRun(o.Type, &buf)
			if writes == nil || slices.ContainsFunc(result.Findings, func(f rules.Finding) bool { return f.ObjectID == o.ID && isOpenProblem(f) }) {
				continue
			}
			// A loop that was found and has no incident is part of another object's.
			if facts := o.ClusterFacts; anyOpen && facts != nil && facts.Loop != nil && facts.Loop.Last >= writes.Run.First {
				continue
			}
			if busy, is := config.Busy(o, writes, end); is {
				all = append(all, busy)
			}
		}
	}
	slices.SortFunc(all, func(a, b model.BusyObject) int {
		return cmp.Or(cmp.Compare(b.PerMinute, a.PerMinute), cmp.Compare(a.Object.String(), b.Object.String()), cmp.Compare(a.Object.Group.Value, b.Object.Group.Value))
	})
	return all
}

func isOpenProblem(f rules.Finding) bool { return f.CurrentSeverity > model.SeverityInfo }

// latestRun returns the count of an object's writes that has the latest run, or nil.
func (e *keyEvidence) latestRun(of model.Type, buf *buffer) (latest *model.Writes) {
	if len(e.mostWrites) == 0 {
		return nil
	}
	e.inOrder(buf, func(observations []model.Observation) {
		for i := range observations {
			o := &observations[i]
			if writes := writesIn(o); writes != nil && writes.Run != nil && kube.SameType(o.Signature.Type, of) && (latest == nil || writes.Run.Last >= latest.Run.Last) {
				latest = writes
			}
		}
	})
	return latest
}
