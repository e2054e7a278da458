package worker

import (
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestAnOperatorThatIsDownIsOneProblemUntilItWorks(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	shows := func(at time.Duration, status model.OperatorStatus) model.Findings {
		status.Proof = "it holds a Lease"
		r.offset.Store(int64(at))
		r.send(t, "c", written(func(pod *logtest.Pod) { pod.Shows(at, status) }))
		return r.at(t, at, "c")
	}
	down := model.OperatorStatus{Down: &model.Downtime{Since: logtest.At(0), Lease: "operators/pruner"}}
	opened := only(t, shows(3*time.Minute, down))
	paging := only(t, shows(11*time.Minute, down))
	logtest.Expect(t, []any{opened.ID, rules.CauseDown, model.SeverityCritical}, []any{paging.ID, paging.Cause, paging.CurrentSeverity})

	log := &logtest.Log{}
	log.Snapshot(quince, model.Snapshot{Generation: 2, ObservedGeneration: 1, Managers: []model.Manager{
		{Name: "pruner", Status: true, Time: logtest.At(0)}, {Name: "kubectl", Spec: true, Time: logtest.At(time.Minute)},
	}})
	r.send(t, "c", log.Body())
	found := r.at(t, 11*time.Minute, "c")
	logtest.Expect(t, []int{2, 1}, []int{len(found.Incidents), len(found.Problems)})

	for _, incident := range shows(12*time.Minute, model.OperatorStatus{Working: true}).Incidents {
		logtest.Expect(t, incident.ID == opened.ID, incident.Ending == model.EndedRecovered)
	}
}
