package worker

import (
	"slices"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func podOf(log *logtest.Log, replica int, image string) *logtest.Pod {
	pod := log.Pod("pruner", replica)
	pod.Image = image
	return pod
}

func waitForLease(pod *logtest.Pod, at time.Duration) {
	pod.Line(at, "info", "attempting to acquire leader lease operators/pruner...")
}

// upTo sends a log, and returns the problems as of a time.
func (r *fixture) upTo(t *testing.T, log *logtest.Log, until time.Duration) []model.Problem {
	t.Helper()
	r.offset.Store(int64(until))
	r.send(t, "c", log.Body())
	return r.at(t, until, "c").Problems
}

var markResolved = model.Triage{State: model.TriageResolved}

func TestTheOldLeaderMayGoOnWhileANewPodWaitsForTheLease(t *testing.T) {
	t.Parallel()
	r, log := newFixture(t), &logtest.Log{}
	r.triage(t, r.run(t, log, 0, "op:v1", quince, fast, 0, 2*mins).ID, markResolved)
	waitForLease(podOf(log, 1, "op:v2"), 2*mins+5*time.Second)
	if got := r.run(t, log, 0, "op:v1", quince, fast, 2*mins, 3*mins); got.Triage.State != model.TriageResolved || got.GoneSince != nil {
		t.Errorf("during the rollout: %+v", got)
	}
	waitForLease(podOf(log, 1, "op:v2"), 7*mins)
	if got := r.run(t, log, 0, "op:v1", quince, fast, 3*mins, 8*mins); got.Triage.State != model.TriageRegressed {
		t.Errorf("when the new pod never takes over: %+v", got.Triage)
	}
}

func TestARollbackRegressesAtOnce(t *testing.T) {
	t.Parallel()
	for name, replicas := range map[string][3]int{"Deployment": {1, 2, 3}, "StatefulSet": {0, 0, 0}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, log := newFixture(t), &logtest.Log{}
			r.run(t, log, 0, "op:v1", quince, fast, 0, 2*mins)
			r.triage(t, r.run(t, log, replicas[0], "op:v2", quince, slow, 2*mins, 3*mins).ID, markResolved)
			if got := r.run(t, log, replicas[1], "op:v1", quince, fast, 3*mins, 5*mins); got.Triage.State != model.TriageRegressed || got.GoneSince != nil {
				t.Errorf("after the rollback: %+v", got)
			}
			if got := r.run(t, log, replicas[2], "op:v2", quince, slow, 5*mins, 6*mins); got.GoneSince == nil || got.GoneSince.Image != "op:v2" {
				t.Errorf("with the fix back: %+v", got)
			}
		})
	}
}

func TestOnlyTheSameTroubleCountsAgainstANewImage(t *testing.T) {
	t.Parallel()
	const bug = "the ladder is too short"
	for cause, want := range map[string]model.TriageState{"the shed is locked": model.TriageResolved, bug: model.TriageRegressed} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			r, log := newFixture(t), &logtest.Log{}
			old, fixed := podOf(log, 0, "op:v1"), podOf(log, 1, "op:v2")
			logtest.Every(slow, 0, 2*mins, func(at time.Duration) { old.Fail(at, quince, bug) })
			r.triage(t, r.upTo(t, log, 2*mins)[0].ID, markResolved)
			fixed.Succeed(3*mins, medlar)
			fixed.Fail(12*mins, quince, cause)
			got := r.upTo(t, log, 12*mins+time.Second)[0]
			if got.Triage.State != want || (got.GoneSince != nil) != (want == model.TriageResolved) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestALoopWithANewCauseIsNotGone(t *testing.T) {
	t.Parallel()
	r, log := newFixture(t), &logtest.Log{}
	old, next := podOf(log, 0, "op:v1"), podOf(log, 1, "op:v2")
	logtest.Every(nonstop, 0, 2*mins, func(at time.Duration) { old.Succeed(at, quince) })
	logtest.Every(time.Second, 20*mins, 24*mins, func(at time.Duration) { next.Succeed(at, quince) })
	logtest.Every(slow, 0, 2*mins, func(at time.Duration) { old.Fail(at, medlar, "the ladder is too short") })
	old.Succeed(2*mins, medlar)
	logtest.Every(slow, 20*mins, 24*mins, func(at time.Duration) { next.Fail(at, medlar, "the shed is locked") })
	for where, problems := range map[string][]model.Problem{
		"server":       r.upTo(t, log, 24*mins),
		"command line": detect.Analyse("c", []model.Batch{logtest.Parse(t, log.Body())}, rules.Defaults()).Problems,
	} {
		if len(problems) != 4 || slices.ContainsFunc(problems, func(p model.Problem) bool { return p.GoneSince != nil }) {
			t.Errorf("%s: want four problems and none gone, got %+v", where, problems)
		}
	}
}

func TestAFightKeepsItsMuteWhoeverLosesFirst(t *testing.T) {
	t.Parallel()
	for _, audited := range []bool{false, true} {
		r, log := newFixture(t), &logtest.Log{}
		mower, pruner := log.Pod("mower", 0), log.Pod("pruner", 0)
		fight := func(o logtest.Object, from time.Duration, first, second *logtest.Pod) []model.Problem {
			logtest.Every(slow, from, from+5*mins, func(at time.Duration) {
				for _, turn := range [][2]*logtest.Pod{{first, second}, {second, first}} {
					if at += 2 * time.Second; audited {
						turn[1].Client().Update(at-10*time.Millisecond, o)
						turn[0].Client().Lose(at, o)
					} else {
						turn[0].Conflict(at, o)
					}
				}
			})
			return r.upTo(t, log, from+5*mins)
		}
		r.triage(t, fight(quince, 0, pruner, mower)[0].ID, model.Triage{State: model.TriageMuted, Reason: "known", Until: logtest.At(time.Hour)})
		got := fight(medlar, 5*mins, mower, pruner)
		if len(got) != 1 || r.alerts(t) || !audited && !slices.Equal(got[0].Images, []string{"mower:v1"}) {
			t.Errorf("audited %v: got %+v", audited, got)
		}
	}
}

func TestOnlyCleanPassesShowThatAFixWorks(t *testing.T) {
	t.Parallel()
	const bug, missing = "the ladder is too short", `Secret "sap" not found`
	type pods struct{ old, fixed, back *logtest.Pod }
	doubt := func(pod *logtest.Pod, at time.Duration, succeeds bool) {
		fields := pod.Begin(at, medlar)
		if pod.Line(at+time.Millisecond, "error", bug, fields...); succeeds {
			pod.Line(at+logtest.PassTime, "info", "Successfully reconciled", fields...)
		}
	}
	for name, test := range map[string]struct {
		bug       string
		then      func(pods)
		gone      int64
		regresses bool
	}{
		"the same error":       {bug: bug, then: func(p pods) { p.fixed.Fail(12*mins, quince, bug) }, regresses: true},
		"on another object":    {bug: bug, then: func(p pods) { p.fixed.Fail(12*mins, medlar, bug) }, regresses: true},
		"a missing dependency": {bug: missing, then: func(p pods) { p.fixed.Fail(12*mins, quince, missing) }, regresses: true},
		"after a rollback":     {bug: bug, then: func(p pods) { p.back.Succeed(4*mins, quince); p.back.Fail(4*mins+slow, medlar, bug) }, regresses: true},
		"the old pod's last":   {bug: bug, then: func(p pods) { p.old.Fail(3*mins+slow, medlar, bug) }, gone: 1},
		"another error":        {bug: bug, then: func(p pods) { p.fixed.Fail(12*mins, quince, "the shed is locked") }, gone: 1},
		"a lost write":         {bug: bug, then: func(p pods) { p.fixed.Conflict(12*mins, quince) }, gone: 1},
		"a withdrawn failure": {bug: bug, gone: 3, then: func(p pods) {
			doubt(p.fixed, 11*mins, true)
			p.fixed.Succeed(12*mins, medlar)
		}},
		"one that is not withdrawn": {bug: bug, regresses: true, then: func(p pods) {
			doubt(p.fixed, 11*mins, false)
			p.fixed.Succeed(12*mins, medlar)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, log := newFixture(t), &logtest.Log{}
			p := pods{podOf(log, 0, "op:v1"), podOf(log, 1, "op:v2"), podOf(log, 2, "op:v1")}
			logtest.Every(slow, 0, 2*mins, func(at time.Duration) { p.old.Fail(at, quince, test.bug) })
			id := r.upTo(t, log, 2*mins)[0].ID
			r.triage(t, id, markResolved)
			p.fixed.Succeed(3*mins, quince)
			logtest.Expect(t, true, r.upTo(t, log, 3*mins+time.Second)[0].GoneSince != nil)
			test.then(p)
			for where, problems := range map[string][]model.Problem{
				"server":       r.upTo(t, log, 13*mins),
				"command line": detect.Analyse("c", []model.Batch{logtest.Parse(t, log.Body())}, rules.Defaults()).Problems,
			} {
				got := problems[slices.IndexFunc(problems, func(p model.Problem) bool { return p.ID == id })]
				if gone := got.GoneSince; (gone == nil) != (test.gone == 0) || gone != nil && gone.Passes != test.gone {
					t.Errorf("%s: gone since %+v, want %d passes", where, gone, test.gone)
				}
				if where == "server" && (got.Triage.State == model.TriageRegressed) != test.regresses {
					t.Errorf("it is %s", got.Triage.State)
				}
			}
		})
	}
}

func TestOneErrorWithNoRolloutIsNoRegression(t *testing.T) {
	t.Parallel()
	r, log := newFixture(t), &logtest.Log{}
	pod := podOf(log, 0, "op:v1")
	logtest.Every(slow, 0, 2*mins, func(at time.Duration) { pod.Fail(at, quince, "the well is dry") })
	pod.Succeed(2*mins, quince)
	r.triage(t, r.upTo(t, log, 3*mins)[0].ID, markResolved)
	pod.Fail(20*mins, quince, "the well is dry")
	logtest.Expect(t, model.TriageResolved, r.upTo(t, log, 21*mins)[0].Triage.State)
}
