package worker

import (
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestAFightIsListedUnderBothOperators(t *testing.T) {
	t.Parallel()
	for name, round := range map[string]func(at time.Duration, pruner, mower *logtest.Pod){
		"both log conflicts": func(at time.Duration, pruner, mower *logtest.Pod) {
			pruner.Conflict(at, quince)
			mower.Conflict(at+time.Second, quince)
		},
		"their accounts have other names": func(at time.Duration, pruner, mower *logtest.Pod) {
			for i, client := range []*logtest.Client{pruner.Client(), mower.Client()} {
				client.Account = []string{"shears", "scythe"}[i]
				client.Update(at+time.Duration(i)*time.Second, quince)
			}
		},
	} {
		r, log := newFixture(t), &logtest.Log{}
		pruner, mower := log.Pod("pruner", 0), log.Pod("mower", 0)
		logtest.Every(10*time.Second, 0, 10*mins, func(at time.Duration) { round(at, pruner, mower) })
		r.offset.Store(int64(10 * mins))
		r.send(t, "c", log.Body())
		r.at(t, 10*mins, "c")
		for operator, want := range map[string]int{"pruner": 1, "mower": 1, "picker": 0} {
			f, err := query.Filter{}.With("operator", operator, time.Time{})
			must(t, err)
			problems, err := r.ProblemsByAlertState(r.ctx, query.Alerting, query.Query{Filter: f})
			must(t, err)
			objects, err := r.Objects(r.ctx, query.Query{Filter: f})
			if err != nil || len(problems.Items) != want || len(objects.Items) != want {
				t.Errorf("%s: %s has %d problems and %d objects, %v; want %d", name, operator, len(problems.Items), len(objects.Items), err, want)
			}
		}
	}
}
