package rules_test

import (
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// losesTo has a pod lose a write to a winner every 20 s, in its log and in the audit log.
func losesTo(pod *logtest.Pod, winner *logtest.Client, until time.Duration) {
	logtest.Every(20*second, 0, until, func(at time.Duration) {
		winner.Update(at, quince)
		pod.Client().Lose(at+2*ms, quince)
		pod.Conflict(at, quince)
	})
}

func TestAuditNamesTheWinner(t *testing.T) {
	const account = "system:serviceaccount:operators:"
	for name, test := range map[string]struct {
		winner  func(*logtest.Log, *logtest.Pod) *logtest.Client
		cause   model.Cause
		writers []string
	}{
		"itself": {
			func(_ *logtest.Log, pod *logtest.Pod) *logtest.Client { return pod.Client() },
			rules.CauseStaleCache, []string{account + "pruner"},
		},
		"a writer that logs nothing": {
			func(log *logtest.Log, _ *logtest.Pod) *logtest.Client { return log.Client("mower") },
			rules.CauseCompetingWriter, []string{account + "pruner", account + "mower"},
		},
		"another of its own controllers": {
			func(_ *logtest.Log, pod *logtest.Pod) *logtest.Client {
				sibling := pod.Client()
				sibling.Agent = "grafter"
				return sibling
			},
			rules.CauseCompetingWriter, []string{account + "pruner (pruner)", account + "pruner (grafter)"},
		},
		"its own replica": {
			func(log *logtest.Log, _ *logtest.Pod) *logtest.Client { return log.Pod("pruner", 1).Client() },
			rules.CauseDuplicateReplica, []string{"pruner-7d9f6c5b48-x2k8q", "pruner-7d9f6c5b48-x2k8z"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			log := &logtest.Log{}
			pod := log.Pod("pruner", 0)
			losesTo(pod, test.winner(log, pod), 5*minute)

			found := logtest.Analyse(t, log)
			logtest.Expect(t, []string{"Tree north/quince 15/15/15"}, logtest.Counts(found))
			logtest.Expect(t, int64(15), found.Objects[0].Writes)
			incident := found.Incidents[0]
			logtest.Expect(t, test.cause, incident.Cause)
			logtest.Expect(t, test.writers, incident.Writers)
			logtest.Expect(t, model.OrNull("tree"), incident.Controller)
			logtest.Expect(t, model.OrNull(logtest.Site), incident.Site)
			logtest.Expect(t, nil, incident.Inferred)
		})
	}
}

func TestARejectionIsCountedOnceWhoeverTellsOfIt(t *testing.T) {
	log := &logtest.Log{}
	pod := log.Pod("pruner", 0)
	pod.Client().Lose(0, quince) // logged at the end of a long pass
	pod.Conflict(20*second, quince)
	pod.Conflict(2*minute, quince) // audited by a clock that is ahead
	pod.Client().Lose(2*minute+2*second, quince)
	pod.Client().Lose(4*minute, quince) // never logged
	pod.Conflict(6*minute, quince)      // never audited
	log.Pod("picker", 0).Client().Lose(6*minute, quince)

	logtest.Expect(t, []string{"Tree north/quince 3/5/3"}, logtest.Counts(logtest.Analyse(t, log)))
}

func TestLoopCauses(t *testing.T) {
	looping := func(write func(*logtest.Log, *logtest.Pod, time.Duration)) writer {
		return func(log *logtest.Log, pod *logtest.Pod) {
			logtest.Every(200*ms, 0, 3*minute, func(at time.Duration) {
				pod.Succeed(at, quince)
				write(log, pod, at+ms)
			})
		}
	}
	loop := func(cause string) []string { return []string{"hot-loop/" + cause + " warning>warning"} }
	flipping := func(count int64) writer {
		return func(log *logtest.Log, _ *logtest.Pod) {
			log.Snapshot(quince, model.Snapshot{Live: true, Flip: &model.Flip{
				Field: "spec.height", Managers: [2]string{"pruner", "grafter"}, Count: count, First: logtest.At(0), Last: logtest.At(3 * minute),
			}})
		}
	}
	scenarios := []scenario{
		{
			name: "its own writes", want: loop("self-triggered"),
			write: looping(func(_ *logtest.Log, pod *logtest.Pod, at time.Duration) { pod.Client().Update(at, quince) }),
		},
		{
			name: "its own writes to a child", want: loop("self-triggered"),
			write: looping(func(_ *logtest.Log, pod *logtest.Pod, at time.Duration) { pod.Client().Update(at, sap) }),
		},
		{
			name: "another's writes to something else", want: append(loop("self-triggered"), loop("unknown")...),
			write: looping(func(log *logtest.Log, _ *logtest.Pod, at time.Duration) {
				log.Pod("picker", 0).Client().Update(at, sap)
			}),
		},
		{
			name: "another's writes", want: loop("competing-writer"),
			write: looping(func(log *logtest.Log, _ *logtest.Pod, at time.Duration) {
				log.Pod("picker", 0).Client().Update(at, quince)
			}),
		},
		{
			name: "too few writes to wake it", want: loop("unknown"),
			write: looping(func(_ *logtest.Log, pod *logtest.Pod, at time.Duration) {
				if at%(5*second) == ms {
					pod.Client().Update(at, quince)
				}
			}),
		},
		{name: "a field that flips fast, with no logs", write: flipping(400), want: loop("competing-writer")},
		{name: "a field that flips now and then", write: flipping(20)},
		{
			name: "retries of a fight over a child are the child's story", want: []string{"conflict/unknown warning>warning"},
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				failures(pod, 200*ms, 0, 3*minute, sap.Rejection())
			},
		},
	}
	for i := range scenarios {
		scenarios[i].now = 3 * minute
	}
	runScenarios(t, scenarios)
}

func TestOtherWriterWithoutAnAuditLog(t *testing.T) {
	managers := func(names ...string) writer {
		return func(log *logtest.Log, _ *logtest.Pod) {
			s := model.Snapshot{Managers: []model.Manager{{Name: "planter", Time: logtest.At(-second)}}}
			for _, name := range names {
				s.Managers = append(s.Managers, model.Manager{Name: name, Time: logtest.At(4 * minute)})
			}
			log.Snapshot(quince, s)
		}
	}
	for name, test := range map[string]struct {
		other   writer
		writers []string
		field   model.OrNull
	}{
		"its own manager names nobody": {other: managers("manager", "kubectl-edit"), writers: []string{"pruner"}},
		"two field managers":           {other: managers("manager", "mower"), writers: []string{"manager", "mower"}},
		"another controller's passes": {
			other:   func(log *logtest.Log, _ *logtest.Pod) { passes(log.Pod("picker", 0), 20*second, second, 5*minute) },
			writers: []string{"pruner", "picker"},
		},
		"a field that flips": {
			other: func(log *logtest.Log, _ *logtest.Pod) {
				log.Snapshot(quince, model.Snapshot{Flip: &model.Flip{
					Field: "spec.height", Managers: [2]string{"manager", "mower"}, Count: 9, First: logtest.At(0), Last: logtest.At(4 * minute),
				}})
			},
			writers: []string{"manager", "mower"}, field: "spec.height",
		},
	} {
		t.Run(name, func(t *testing.T) {
			log := &logtest.Log{}
			pod := log.Pod("pruner", 0)
			races(pod, 20*second, 0, 5*minute)
			test.other(log, pod)

			incident := logtest.Analyse(t, log).Incidents[0]
			logtest.Expect(t, test.writers, incident.Writers)
			logtest.Expect(t, test.field, incident.Field)
			logtest.Expect(t, len(test.writers) > 1, incident.Cause == rules.CauseCompetingWriter)
		})
	}
}
