package worker

import (
	"fmt"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestCrashIsReportedOnceItsProgramIsKnownToBeAnOperator(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	crash := written(func(pod *logtest.Pod) { pod.Raw(time.Minute, "fatal error: concurrent map writes") })
	pass := written(func(pod *logtest.Pod) { pod.Succeed(0, quince) })
	r.offset.Store(int64(time.Minute))
	r.send(t, "crash-first", crash)
	r.send(t, "pass-first", pass)
	logtest.Expect(t, 0, len(r.at(t, time.Minute, "crash-first").Incidents))

	r.send(t, "crash-first", pass)
	r.send(t, "pass-first", crash)
	r.at(t, time.Minute, "crash-first")
	for _, cluster := range []string{"crash-first", "pass-first"} {
		found := r.at(t, time.Minute+time.Second, cluster)
		logtest.Expect(t, rules.CauseCrash, only(t, found).Cause)
		logtest.Expect(t, 1, len(found.Objects))
	}
}

func TestAnotherProgramsErrorsAndCrashStoreOneIdleRow(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	histories := func() (stored, due int) {
		must(t, r.pool.QueryRow(r.ctx, `SELECT count(*), count(due) FROM ledgers`).Scan(&stored, &due))
		return stored, due
	}
	r.offset.Store(int64(5 * time.Minute))
	r.send(t, "c", written(func(pod *logtest.Pod) {
		logtest.Every(time.Second, 0, 5*time.Minute, func(at time.Duration) { pod.Line(at, "error", "request failed", "error", "no answer") })
	}))
	r.at(t, 5*time.Minute, "c")
	stored, _ := histories()
	logtest.Expect(t, 0, stored)

	r.send(t, "c", written(func(pod *logtest.Pod) { pod.Raw(5*time.Minute, "panic: no answer") }))
	r.at(t, 5*time.Minute, "c")
	logtest.Expect(t, 0, len(r.at(t, time.Hour, "c").Incidents))
	stored, due := histories()
	logtest.Expect(t, [2]int{1, 0}, [2]int{stored, due})
}

func TestRestartEndsAnErrorLoopOnlyIfTheLogIsLiveOrGoesOn(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	failures := written(func(pod *logtest.Pod) {
		logtest.Every(20*time.Second, 0, 2*time.Minute, func(at time.Duration) { pod.Fail(at, quince, "no rain") })
	})
	restart := written(func(pod *logtest.Pod) { pod.Line(3*time.Minute, "info", "Starting workers", "controller", "tree") })
	r.offset.Store(int64(2 * time.Minute))
	r.send(t, "live", failures)
	r.at(t, 3*time.Minute, "live")
	r.send(t, "live", restart)
	logtest.Expect(t, model.StateOpen, only(t, r.at(t, 4*time.Minute, "live")).State)
	logtest.Expect(t, model.EndedRecovered, only(t, r.at(t, 6*time.Minute, "live")).Ending)

	r.offset.Store(int64(day))
	r.send(t, "old", append(failures, restart...))
	logtest.Expect(t, model.EndedSilent, only(t, r.at(t, day, "old")).Ending)
}

func TestOperatorFaultsDoNotDependOnTheOrderOfRequests(t *testing.T) {
	t.Parallel()
	log := &logtest.Log{}
	pod := log.Pod("pruner", 0)
	pod.Succeed(0, quince)
	logtest.Every(5*time.Second, time.Second, 5*time.Minute, func(at time.Duration) {
		pod.Line(at, "info", "Waited before sending request", "delay", "9s", "reason", "client-side throttling, not priority and fairness")
		pod.Line(at, "error", "Failed to watch", "error", `secrets is forbidden: User "pruner" cannot list resource "secrets" in API group ""`)
		pod.Line(at, "error", "Could not measure", "controller", "tree", "error", "no tape")
	})
	r := newFixture(t)
	r.offset.Store(int64(5 * time.Minute))
	for _, from := range []float64{0.75, 0.25, 0.75, 0.5, 0} {
		r.send(t, "c", between(log, from, from+0.25))
		r.at(t, 5*time.Minute, "c")
	}
	describe := func(found model.Findings) map[model.Cause]string {
		byCause := map[model.Cause]string{}
		for _, i := range found.Incidents {
			byCause[i.Cause] += fmt.Sprintln(i.State, i.FirstSeen, i.LastSeen, i.Count, i.Summary)
		}
		return byCause
	}
	want := describe(logtest.Analyse(t, log))
	logtest.Expect(t, 3, len(want))
	logtest.Expect(t, want, describe(r.at(t, 5*time.Minute+time.Second, "c")))
}
