package worker

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// The totals, the worst incident and the order of problems are worked out both in Go and in SQL.
func TestProblemsAddUpAndRankAsTheyDoInMemory(t *testing.T) {
	t.Parallel()
	const now = 14 * mins
	r, log := newFixture(t), &logtest.Log{}
	tree := func(name string) logtest.Object { return logtest.Object{Kind: "Tree", Namespace: "north", Name: name} }
	loop := func(operator, name string, step, from, until time.Duration) {
		pod := log.Pod(operator, 0)
		logtest.Every(step, from, until, func(at time.Duration) { pod.Succeed(at, tree(name)) })
	}
	loop("pruner", "was-critical", 150*time.Millisecond, 0, 11*mins)
	loop("pruner", "still-open", fast, 11*mins, now)
	loop("picker", "twice", fast, 0, 2*mins)
	loop("picker", "twice", fast, 11*mins, now)
	loop("picker", "once", fast, 10*mins, now)
	loop("mower", "ended", fast, 0, 2*mins)
	log.Pod("grafter", 0).Conflict(13*mins, tree("harmless"))
	log.Pod("sprayer", 0).Conflict(0, tree("harmless-and-over"))
	for _, operator := range []string{"mower", "sprayer"} {
		log.Pod(operator, 0).Line(now, "info", "Certificate rotated") // So they are not taken to be late.
	}

	r.offset.Store(int64(now))
	r.send(t, "c", log.Body())
	r.at(t, now, "c")
	r.at(t, now+time.Second, "c")
	got, err := r.Problems(r.ctx, query.Query{Order: query.ByRank})
	must(t, err)
	want := detect.AnalyseAt("c", []model.Batch{logtest.Parse(t, log.Body())}, rules.Defaults(), logtest.At(now+time.Second)).Problems
	if diff := cmp.Diff(want, got.Items); diff != "" {
		t.Errorf("(-in memory +through Postgres):\n%s", diff)
	}
	ranks := map[int]bool{}
	for _, problem := range want {
		ranks[problem.HarmRank()] = true
	}
	if len(ranks) != 5 {
		t.Errorf("the log gives only the ranks %v", ranks)
	}
}
