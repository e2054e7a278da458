package worker

import (
	"slices"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

const shortLadder = "the ladder is too short"

// resolvedLoop has v1 fail for two minutes, and marks that resolved.
func (r *fixture) resolvedLoop(t *testing.T, log *logtest.Log) query.ProblemDetail {
	t.Helper()
	old := podOf(log, 0, "op:v1")
	logtest.Every(slow, 0, 2*mins, func(at time.Duration) { old.Fail(at, quince, shortLadder) })
	problem, err := r.SetTriage(r.ctx, r.upTo(t, log, 2*mins)[0].ID, model.Triage{State: model.TriageResolved, Reason: "fixed", By: "ada"})
	must(t, err)
	return problem
}

func (r *fixture) detailAt(t *testing.T, log *logtest.Log, until time.Duration) query.ProblemDetail {
	t.Helper()
	problem, err := r.Problem(r.ctx, r.upTo(t, log, until)[0].ID)
	must(t, err)
	return problem
}

func TestARegressionSaysWhatWasSeen(t *testing.T) {
	t.Parallel()
	r, log := newFixture(t), &logtest.Log{}
	r.resolvedLoop(t, log)
	next := podOf(log, 1, "op:v2")
	next.Succeed(3*mins, quince)
	next.Fail(4*mins, quince, shortLadder)
	next.Succeed(4*mins+time.Second, quince)
	got := r.detailAt(t, log, 5*mins)
	logtest.Expect(t, "The same error was logged in v2 at "+format.Time(logtest.At(4*mins))+".", got.Regression())
	logtest.Expect(t, []string{"op:v1", "op:v2"}, got.Images)
	logtest.Expect(t, model.Triage{State: model.TriageRegressed, Reason: "fixed", By: "ada", At: logtest.At(5 * mins)}, got.Triage)

	// Now that v2 is known to have it, its last lines are no regression while v3 rolls out.
	r.triage(t, got.ID, markResolved)
	waitForLease(podOf(log, 2, "op:v3"), 6*mins)
	podOf(log, 2, "op:v3").Succeed(6*mins+time.Second, medlar)
	next.Fail(6*mins+slow, quince, shortLadder)
	logtest.Expect(t, model.TriageResolved, r.detailAt(t, log, 7*mins).Triage.State)
}

func TestALateRolloutWithdrawsARegression(t *testing.T) {
	t.Parallel()
	for name, late := range map[string]func(*logtest.Pod){
		"its start":      func(next *logtest.Pod) { waitForLease(next, 2*mins-time.Second) },
		"its first pass": func(next *logtest.Pod) { next.Succeed(2*mins+2*time.Second, medlar) },
		"both": func(next *logtest.Pod) {
			waitForLease(next, 2*mins-time.Second)
			next.Succeed(2*mins+9*time.Second, quince)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, log := newFixture(t), &logtest.Log{}
			resolved := r.resolvedLoop(t, log)
			podOf(log, 0, "op:v1").Fail(2*mins+time.Second, quince, shortLadder)
			logtest.Expect(t, model.TriageRegressed, r.detailAt(t, log, 2*mins+3*time.Second).Triage.State)
			r.at(t, 2*mins+9*time.Second, "c")
			late(podOf(log, 1, "op:v2"))
			for _, at := range []time.Duration{2*mins + slow, 8 * mins} {
				if got := r.detailAt(t, log, at); got.Triage != resolved.Triage || !slices.Equal(got.History, resolved.History) || r.alerts(t) {
					t.Errorf("at %s: %+v with history %+v", at, got.Triage, got.History)
				}
			}
		})
	}
}
