package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

const dry = "the well is dry"

var medlar = logtest.Object{Kind: "Tree", Namespace: "north", Name: "medlar"}

func failures(pod *logtest.Pod, step, from, until time.Duration, cause string) {
	logtest.Every(step, from, until, func(at time.Duration) { pod.Fail(at, quince, cause) })
}

func TestErrorLoop(t *testing.T) {
	failing := func(step, until time.Duration) func(*logtest.Log, *logtest.Pod) {
		return func(_ *logtest.Log, pod *logtest.Pod) { failures(pod, step, 0, until, dry) }
	}
	thenAlso := func(more func(*logtest.Log, *logtest.Pod)) func(*logtest.Log, *logtest.Pod) {
		return func(log *logtest.Log, pod *logtest.Pod) {
			failures(pod, 20*second, 0, 2*minute, dry)
			more(log, pod)
		}
	}
	open, recovered := []string{"error-loop/unknown warning>warning"}, []string{"error-loop/unknown warning>recovered"}
	startOnly := thenAlso(func(_ *logtest.Log, pod *logtest.Pod) { pod.Begin(3*minute, quince) })
	runScenarios(t, []scenario{
		{name: "four failures are back-off", write: failing(minute, 4*minute), now: 5 * minute},
		{name: "five are a loop", write: failing(minute, 5*minute), now: 5 * minute, want: open},
		{name: "a dozen within a minute are back-off", write: failing(4*second, 48*second), now: 5 * minute},
		{name: "at the back-off's cap it is still one loop", write: failing(1000*second, 5*time.Hour), now: 5 * time.Hour, want: open},
		{name: "three over a quarter of an hour are a slow loop", write: failing(8*minute, 17*minute), now: 17 * minute, want: open},
		{name: "three in less are not", write: failing(7*minute, 15*minute), now: 15 * minute},
		{name: "it stays open between hourly retries", write: failing(time.Hour, 3*time.Hour), now: 4 * time.Hour, want: open},
		{name: "silence ends it", write: failing(minute, 5*minute), now: 45 * minute, want: []string{"error-loop/unknown warning>silent"}},
		{name: "retries with no back-off are one story", write: failing(200*ms, 3*minute), now: 3 * minute, want: open},
		{
			name: "a success ends it", now: 3*minute + second, want: recovered,
			write: thenAlso(func(_ *logtest.Log, pod *logtest.Pod) { pod.Succeed(3*minute, quince) }),
		},
		{name: "a pass that has only begun is no success", write: startOnly, now: 12 * minute, want: open},
		{name: "after ten minutes it is one", write: startOnly, now: 14 * minute, want: recovered},
		{
			name: "another controller's success is not its own", now: 4 * minute, want: open,
			write: thenAlso(func(log *logtest.Log, _ *logtest.Pod) { log.Pod("picker", 0).Succeed(3*minute, quince) }),
		},
		{
			name: "deletion ends it", now: 4 * minute, want: recovered,
			write: thenAlso(func(log *logtest.Log, _ *logtest.Pod) { log.Client("mower").Delete(3*minute, quince) }),
		},
		{
			name: "so does a status that turned fine", now: 4 * minute, want: recovered,
			write: thenAlso(func(log *logtest.Log, _ *logtest.Pod) {
				log.Status(quince, logtest.Condition("Ready=True", 3*minute, ""))
			}),
		},
		{
			name: "successes in between break the run", now: 20 * minute,
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				failures(pod, 30*second, 0, 20*minute, dry)
				passes(pod, 2*minute, second, 20*minute)
			},
		},
		{
			name: "other wordings do not", now: 20 * minute, want: open,
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				failures(pod, minute, 0, 20*minute, dry)
				failures(pod, minute, 30*second, 20*minute, "the ladder is too short")
			},
		},
		{
			name: "a conflict neither counts nor breaks the run", now: 5 * minute, want: append(open, "conflict/stale-cache info>info"),
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				failures(pod, minute, 0, 5*minute, dry)
				pod.Conflict(150*second, quince)
			},
		},
		{
			name: "a missing Secret is named", now: 5 * minute, want: []string{"error-loop/missing-dependency warning>warning"},
			write: func(_ *logtest.Log, pod *logtest.Pod) { failures(pod, minute, 0, 5*minute, `secrets "sap" not found`) },
		},
		{
			name: "a 404 from elsewhere is no dependency", now: 5 * minute, want: open,
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				failures(pod, minute, 0, 5*minute, "GET /v1/soil: 404 Not Found")
			},
		},
		{
			name: "one panic is enough", now: second, want: []string{"error-loop/panic warning>warning"},
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				pod.Line(ms, "error", "Observed a panic", append(pod.Begin(0, quince), "panic", "index out of range")...)
			},
		},
	})
}

func TestOneErrorOnManyObjectsIsOneProblem(t *testing.T) {
	log := &logtest.Log{}
	pod := log.Pod("pruner", 0)
	for i := range 20 {
		tree := logtest.Object{Kind: "Tree", Namespace: "north", Name: fmt.Sprint("tree-", i)}
		logtest.Every(20*second, 0, 2*minute, func(at time.Duration) {
			pod.Fail(at, tree, fmt.Sprintf("water %s: dial 10.0.0.%d:443: gave out after %s", tree.Name, i, at+ms))
		})
	}
	failures(pod, 20*second, 0, 2*minute, dry)

	found := logtest.Analyse(t, log)
	logtest.Expect(t, 2, len(found.Problems))
	logtest.Expect(t, int64(20), found.Problems[0].Objects)
	logtest.Expect(t, model.OrNull(logtest.Site), found.Incidents[0].Site)
	logtest.Expect(t, int64(6), found.Incidents[0].Count)
}

// bareFailure logs a pass that shows only by its error.
func bareFailure(pod *logtest.Pod, at time.Duration, cause string) {
	pod.Line(at, "error", "Reconciler error", "controller", "tree", "controllerKind", "Tree",
		"namespace", "north", "name", "quince", "reconcileID", fmt.Sprint("pass-", at), "error", cause)
}

func TestSlowLoopNeedsALogThatShowsCleanPasses(t *testing.T) {
	failingAt := func(othersSucceed bool, minutes ...time.Duration) func(*logtest.Log, *logtest.Pod) {
		return func(_ *logtest.Log, pod *logtest.Pod) {
			for _, at := range minutes {
				bareFailure(pod, at*minute, dry)
			}
			if othersSucceed {
				pod.Succeed(0, medlar)
			}
		}
	}
	runScenarios(t, []scenario{
		{name: "successes may be silent", write: failingAt(false, 0, 30, 60, 90, 120, 150), now: 150 * minute},
		{name: "another object shows that they are not", write: failingAt(true, 0, 30, 60), now: 110 * minute, want: []string{"error-loop/unknown warning>warning"}},
		{name: "far apart and at no pace, they may be chance", write: failingAt(true, 0, 50, 200), now: 200 * minute},
	})
}

func TestErrorLoopEndings(t *testing.T) {
	then := func(more func(*logtest.Pod)) func(*logtest.Log, *logtest.Pod) {
		return func(_ *logtest.Log, pod *logtest.Pod) {
			failures(pod, 20*second, 0, 2*minute, dry)
			more(pod)
		}
	}
	starts := func(controller string, times ...time.Duration) func(*logtest.Log, *logtest.Pod) {
		return then(func(pod *logtest.Pod) {
			for _, at := range times {
				pod.Line(at, "info", "Starting workers", "controller", controller)
			}
		})
	}
	open := []string{"error-loop/unknown warning>warning"}
	runScenarios(t, []scenario{
		{
			name: "a log that goes on is no recovery", now: time.Hour, want: []string{"error-loop/unknown warning>silent"},
			write: then(func(pod *logtest.Pod) { pod.Succeed(50*minute, medlar) }),
		},
		{name: "a restart with no failure after it is", write: starts("tree", 3*minute), now: 5*minute + second, want: []string{"error-loop/unknown warning>recovered"}},
		{name: "but not at once", write: starts("tree", 3*minute), now: 4 * minute, want: open},
		{name: "nor another controller's", write: starts("hedge", 3*minute), now: 9 * minute, want: open},
		{name: "nor one before the last failure", write: starts("tree", minute), now: 9 * minute, want: open},
		{name: "nor one that did not last", write: starts("tree", 3*minute, 4*minute), now: 5*minute + second, want: open},
	})
}

func TestErrorsInTurnKeepOneProblem(t *testing.T) {
	log, causes := &logtest.Log{}, []string{dry, "the ladder is too short"}
	pod := log.Pod("pruner", 0)
	problems := map[model.ID]bool{}
	for i, turn := range []int{0, 1, 0, 1, 0, 1, 1, 1, 1, 1, 1, 0, 0, 1} {
		pod.Fail(time.Duration(i)*minute, quince, causes[turn])
		pod.Fail(time.Duration(i)*minute, medlar, causes[1-turn])
		for _, problem := range logtest.Analyse(t, log).Problems {
			problems[problem.ID] = true
		}
	}
	logtest.Expect(t, 1, len(problems))

	failures(pod, minute, 20*minute, 25*minute, "the saw is blunt")
	logtest.Expect(t, model.OrNull("the saw is blunt"), logtest.Analyse(t, log).Incidents[0].Error)
}

func TestWrappedErrors(t *testing.T) {
	const refused = `secrets "sap" is forbidden: User "system:serviceaccount:operators:pruner" cannot get resource "secrets" in API group "" in the namespace "north"`
	log := &logtest.Log{}
	failures(log.Pod("pruner", 0), minute, 0, 5*minute, "prune: "+strings.Repeat("climb a branch: ", 200)+refused)
	loop := logtest.Analyse(t, log).Incidents[0]
	logtest.Expect(t, true, strings.Contains(loop.Summary, ": prune: climb") && strings.HasSuffix(loop.Summary, `in the namespace "north".`))
	logtest.Expect(t, true, strings.Contains(loop.Advice, "kubectl auth can-i get secrets -n north --as system:serviceaccount:operators:pruner."))

	once := func(cause string) func(*logtest.Log, *logtest.Pod) {
		return func(_ *logtest.Log, pod *logtest.Pod) { bareFailure(pod, 0, cause) }
	}
	stalled := []string{"stalled/unknown warning>warning"}
	runScenarios(t, []scenario{
		{name: "a wrapped terminal error stalls", write: once("graft: terminal error: no such variety"), now: 2 * minute, want: stalled},
		{name: "so does one in a list", write: once("[terminal error: no such variety, no wax]"), now: 2 * minute, want: stalled},
		{name: "its opposite does not", write: once("graft: non-terminal error: no wax"), now: 2 * minute},
	})
}

func TestEventsBearOutASlowLoop(t *testing.T) {
	log := &logtest.Log{}
	logtest.Every(20*minute, 0, time.Hour, func(at time.Duration) { bareFailure(log.Pod("pruner", 0), at, dry) })
	events := logtest.Parse(t, []byte(coreEvent("e", "PruneFailed", 5, 0, 45*minute)))
	found := detect.AnalyseAt("test", []model.Batch{logtest.Parse(t, log.Body()), events}, rules.Defaults(), logtest.At(46*minute))
	logtest.Expect(t, []string{"error-loop/unknown warning>warning"}, logtest.Incidents(found))
}

func TestOneOutageIsOneProblem(t *testing.T) {
	log := &logtest.Log{}
	pod := log.Pod("pruner", 0)
	for name, failure := range map[string]string{
		"fig":  "read soil: dial tcp: lookup well.test on 10.96.0.10:53: server misbehaving",
		"plum": "read rain: dial tcp: lookup well.test on 10.96.0.10:53: read udp 10.0.0.2:4001->10.96.0.10:53: i/o timeout",
	} {
		logtest.Every(minute, 0, 6*minute, func(at time.Duration) {
			pod.Fail(at, logtest.Object{Kind: "Tree", Namespace: "north", Name: name}, failure)
		})
	}
	found := logtest.Analyse(t, log).Incidents
	logtest.Expect(t, 2, len(found))
	logtest.Expect(t, found[0].Problem, found[1].Problem)
	logtest.Expect(t, true, strings.Contains(found[0].Advice, "k8s-app=kube-dns"))
}

func TestSlowLoopIsToldByItsRateAndAnErrorThatRecurs(t *testing.T) {
	log := &logtest.Log{}
	pod := log.Pod("pruner", 0)
	pod.Succeed(0, quince)
	for i, failure := range []string{"frost", dry, "hail", dry, "moths"} {
		pod.Fail(time.Duration(i+1)*30*minute, quince, failure)
	}
	got := logtest.Analyse(t, log).Incidents[0]
	logtest.Expect(t, dry, string(got.Error))
	logtest.Expect(t, true, strings.HasPrefix(got.Observed[0], "5 passes failed in 2 h (2/h)"))
}

func TestObjectGoneFromTheQueueEndsItsLoop(t *testing.T) {
	then := func(last string) func(*logtest.Log, *logtest.Pod) {
		return func(_ *logtest.Log, pod *logtest.Pod) {
			repeating(10*second, 2*minute, "E", `"Reconciler error" err="no rain" controllerKind="Tree" namespace="north" name="quince"`)(pod)
			klog(pod, 3*minute, "E", last)
		}
	}
	open, over := []string{"error-loop/unknown warning>warning"}, []string{"error-loop/unknown warning>recovered"}
	runScenarios(t, []scenario{
		{name: "by its key", write: then("tree 'north/quince' in work queue no longer exists"), now: 10 * minute, want: over},
		{name: "by its error", write: then(`"tree in work queue no longer exists" err="tree.orchard.test \"quince\" not found"`), now: 10 * minute, want: over},
		{name: "another kind", write: then(`"hedge in work queue no longer exists" err="hedges.orchard.test \"quince\" not found"`), now: 10 * minute, want: open},
	})
}

func TestAPollersErrorsBetweenPasses(t *testing.T) {
	polls := func(cleanPassEvery time.Duration) func(*logtest.Log, *logtest.Pod) {
		return func(_ *logtest.Log, pod *logtest.Pod) {
			passes(pod, cleanPassEvery, 0, 5*minute)
			logtest.Every(30*second, 10*second, 5*minute, func(at time.Duration) {
				pod.Line(at, "error", "no reading", "logger", "gauge", "tree.Namespace", "north", "tree.Name", "quince", "error", dry)
			})
		}
	}
	runScenarios(t, []scenario{
		{name: "go on", write: polls(time.Hour), now: 5 * minute, want: []string{"error-loop/unknown warning>warning"}},
		{name: "with clean passes among them", write: polls(minute), now: 5 * minute},
	})
}

func TestASuccessAtTheErrorLevelIsNoFailure(t *testing.T) {
	says := func(fields ...string) func(*logtest.Log, *logtest.Pod) {
		return func(_ *logtest.Log, pod *logtest.Pod) {
			logtest.Every(minute, 0, 6*minute, func(at time.Duration) {
				pod.Line(at, "error", "Successfully reconciled", append(pod.Begin(at, quince), fields...)...)
			})
		}
	}
	runScenarios(t, []scenario{
		{name: "alone", write: says(), now: 6 * minute},
		{name: "with an error", write: says("error", dry), now: 6 * minute, want: []string{"error-loop/unknown warning>warning"}},
	})
}

func TestASummaryCountsOnlyThePassesWithItsError(t *testing.T) {
	const blunt = "the saw is blunt"
	many := strings.Fields("frost hail moths wind rot mould deer crows slugs")
	for want, causes := range map[string][]string{
		"20 passes in a row: " + blunt:                           slices.Repeat([]string{blunt}, 20),
		"720 passes in a row, 60 of them with: " + blunt:         slices.Concat(slices.Repeat([]string{dry}, 660), slices.Repeat([]string{blunt}, 60)),
		"12 passes in a row, 10 of them with: " + blunt:          slices.Concat([]string{dry, dry}, slices.Repeat([]string{blunt}, 10)),
		"40 passes in a row, 20 of them with: " + blunt:          slices.Repeat([]string{blunt, "wasps"}, 20),
		"29 passes in a row, at least 10 of them with: " + blunt: slices.Concat(slices.Repeat([]string{blunt}, 10), many, slices.Repeat([]string{blunt}, 10)),
	} {
		log := &logtest.Log{}
		pod := log.Pod("pruner", 0)
		for i, cause := range causes {
			pod.Fail(time.Duration(i)*20*second, quince, cause)
		}
		if got := logtest.Analyse(t, log).Incidents[0].Summary; !strings.HasSuffix(got, " failed "+want+".") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
