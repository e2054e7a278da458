package worker

import (
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestObjectsThatWaitOnACrashedOperatorAreInItsProblem(t *testing.T) {
	t.Parallel()
	const now = 12 * mins
	r, log := newFixture(t), &logtest.Log{}
	edited, deleted := logtest.Object{Kind: "Tree", Namespace: "north", Name: "oak"}, logtest.Object{Kind: "Tree", Namespace: "north", Name: "elm"}
	pod := log.Pod("pruner", 0)
	pod.Succeed(0, edited)
	pod.Succeed(0, deleted)
	for _, line := range []string{"panic: no saw", "", "goroutine 7 [running]:", "orchard.test/operator/saw.Sharpen(0x0)", "\t/workspace/saw/saw.go:31 +0x1c"} {
		pod.Raw(mins, line)
	}
	log.Snapshot(deleted, model.Snapshot{Deleting: true, DeletionTime: logtest.At(2 * mins), Finalizers: []string{"orchard.test/fell"}})
	log.Snapshot(edited, model.Snapshot{Generation: 2, ObservedGeneration: 1, Managers: []model.Manager{
		{Name: "pruner", Status: true, Time: logtest.At(0)}, {Name: "kubectl", Spec: true, Time: logtest.At(2 * mins)},
	}})

	r.offset.Store(int64(now))
	r.send(t, "c", log.Body())
	r.at(t, now, "c")
	r.at(t, now+5*time.Second, "c")
	stored, err := r.Problems(r.ctx, query.Query{Order: query.ByRank})
	must(t, err)
	inMemory := detect.AnalyseAt("c", []model.Batch{logtest.Parse(t, log.Body())}, rules.Defaults(), logtest.At(now)).Problems
	for _, problems := range [][]model.Problem{inMemory, stored.Items} {
		if len(problems) != 1 || problems[0].Type != rules.TypeOperatorFault || problems[0].Incidents != 3 || problems[0].ID != inMemory[0].ID {
			t.Errorf("want one operator fault with three incidents, got %+v", problems)
		}
	}
}
