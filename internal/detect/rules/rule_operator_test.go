package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

const (
	mayNotList  = `failed to list *v1.Secret: secrets is forbidden: User "system:serviceaccount:operators:pruner" cannot list resource "secrets" in API group "" at the cluster scope`
	cutOff      = "Failed to watch *v1.Hedge: failed to list *v1.Hedge: dial tcp 10.0.0.1:443: connect: connection refused"
	unknownKind = `no matches for kind "Hedge" in version "orchard.test/v1"`
)

var crashLines = []string{
	"panic: runtime error: invalid memory address or nil pointer dereference",
	"[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x5f1]",
	"",
	"goroutine 7 [running]:",
	"orchard.test/operator/internal/saw.Sharpen(0x0)",
	"\t/workspace/internal/saw/saw.go:31 +0x1c",
}

func crash(pod *logtest.Pod, at time.Duration) {
	for _, line := range crashLines {
		pod.Raw(at, line)
	}
}

func start(pod *logtest.Pod, at time.Duration) {
	pod.Line(at, "info", "starting manager", "logger", "setup")
	pod.Line(at+ms, "info", "attempting to acquire leader lease operators/pruner...")
}

func stop(pod *logtest.Pod, at time.Duration) {
	pod.Line(at, "info", "Stopping and waiting for non leader election runnables")
}

func klog(pod *logtest.Pod, at time.Duration, level, text string) {
	pod.Raw(at, level+logtest.Start.Add(at).Format("0102 15:04:05.000000")+"       1 client.go:12] "+text)
}

// afterAPass writes lines in a log that is known to be an operator's.
func afterAPass(write func(*logtest.Pod)) func(*logtest.Log, *logtest.Pod) {
	return func(_ *logtest.Log, pod *logtest.Pod) {
		pod.Succeed(0, quince)
		write(pod)
	}
}

func repeating(step, until time.Duration, level, text string) func(*logtest.Pod) {
	return func(pod *logtest.Pod) {
		logtest.Every(step, second, until, func(at time.Duration) { klog(pod, at, level, text) })
	}
}

func fault(cause, course string) []string { return []string{"operator-fault/" + cause + " " + course} }

func TestCrashesAndRestarts(t *testing.T) {
	restarts := func(until time.Duration, end func(*logtest.Pod, time.Duration)) func(*logtest.Log, *logtest.Pod) {
		return func(_ *logtest.Log, pod *logtest.Pod) {
			logtest.Every(3*minute, 0, until, func(at time.Duration) {
				start(pod, at)
				end(pod, at+20*second)
			})
		}
	}
	killed := func(*logtest.Pod, time.Duration) {}
	once := func(pod *logtest.Pod) { crash(pod, minute) }
	runScenarios(t, []scenario{
		{name: "one crash is a ticket", write: afterAPass(once), now: 2 * minute, want: fault("crash", "warning>warning")},
		{name: "a log that ends there shows no recovery", write: afterAPass(once), now: time.Hour, want: fault("crash", "warning>silent")},
		{
			name: "one that goes on does", now: time.Hour, want: fault("crash", "warning>recovered"),
			write: afterAPass(func(pod *logtest.Pod) {
				once(pod)
				pod.Succeed(5*minute, quince)
			}),
		},
		{name: "nine minutes of crashes are no page", write: restarts(10*minute, crash), now: 11 * minute, want: fault("crash", "warning>warning")},
		{name: "twelve are", write: restarts(13*minute, crash), now: 13 * minute, want: fault("crash", "critical>critical")},
		{name: "two restarts with no reason are not a loop", write: restarts(7*minute, killed), now: 8 * minute},
		{name: "three are", write: restarts(10*minute, killed), now: 10 * minute, want: fault("crash", "warning>warning")},
		{name: "and they page in time", write: restarts(13*minute, killed), now: 13 * minute, want: fault("crash", "critical>critical")},
		{
			name: "rollouts start new pods", now: 15 * minute,
			write: func(log *logtest.Log, _ *logtest.Pod) {
				for i := range 4 {
					start(log.Pod("pruner", i), time.Duration(i)*3*minute)
				}
			},
		},
		{
			name: "exits for a missing CRD are that fault alone", now: 15 * minute, want: fault("missing-crd", "critical>critical"),
			write: restarts(13*minute, func(pod *logtest.Pod, at time.Duration) {
				logtest.Every(5*second, at, at+2*minute, func(at time.Duration) {
					pod.Line(at, "error", "if kind is a CRD, it should be installed before calling Start", "error", unknownKind)
				})
				pod.Line(at+2*minute, "error", "Could not wait for Cache to sync", "controller", "hedge", "error", "timed out")
				pod.Line(at+2*minute, "error", "problem running manager", "error", "failed to wait for hedge caches to sync")
			}),
		},
	})
}

func TestLostLease(t *testing.T) {
	runScenarios(t, []scenario{
		{
			name: "the errors before it are part of it", now: 4 * minute, want: fault("lease-lost", "warning>warning"),
			write: afterAPass(func(pod *logtest.Pod) {
				repeating(5*second, 3*minute, "E", "error retrieving resource lock operators/pruner: connection refused")(pod)
				repeating(5*second, 3*minute, "E", "Failed to watch *v1.Secret: connection refused")(pod)
				klog(pod, 3*minute, "I", "failed to renew lease operators/pruner: context deadline exceeded")
				stop(pod, 3*minute+ms)
				pod.Line(3*minute+9*second, "error", "problem running manager", "error", "leader election lost")
			}),
		},
		{
			name: "a clean shutdown gives it up", now: 2 * minute,
			write: afterAPass(func(pod *logtest.Pod) {
				stop(pod, minute)
				klog(pod, minute+ms, "I", "failed to renew lease operators/pruner: timed out waiting for the condition")
				pod.Line(minute+second, "error", "error received after stop sequence was engaged", "error", "leader election lost")
			}),
		},
		{
			name: "a standby that cannot see it has lost nothing", now: 5 * minute,
			write: afterAPass(repeating(2*second, 5*minute, "E", "error retrieving resource lock operators/pruner: connection refused")),
		},
	})
}

func TestLastingSigns(t *testing.T) {
	const waited = "Waited for %s due to client-side throttling, not priority and fairness, request: GET:https://10.0.0.1/api"
	refused := "Failed to watch *v1.Secret: " + mayNotList
	logs := func(step, until time.Duration, level, text string) func(*logtest.Log, *logtest.Pod) {
		return afterAPass(repeating(step, until, level, text))
	}
	open := func(cause string) []string { return fault(cause, "warning>warning") }
	runScenarios(t, []scenario{
		{name: "a role that comes a little late", write: logs(10*second, 50*second, "E", refused), now: 5 * minute},
		{name: "a watch that stays forbidden", write: logs(5*second, 5*minute, "E", refused), now: 5 * minute, want: open("forbidden")},
		{
			name: "a CRD that was removed", now: 5 * minute, want: open("missing-crd"),
			write: logs(40*second, 5*minute, "E", "Failed to watch *v1.Hedge: the server could not find the requested resource"),
		},
		{name: "an API server's restart", write: logs(5*second, 3*minute, "E", cutOff), now: 5 * minute},
		{name: "a watch that keeps failing", write: logs(45*second, 5*minute, "E", cutOff), now: 5 * minute, want: open("repeated-error")},
		{
			name: "in the structured wording", now: 5 * minute, want: open("repeated-error"),
			write: logs(45*second, 5*minute, "E", `"Failed to watch" err="etcdserver: request timed out" reflector="informers.go:1" type="*v1.Hedge"`),
		},
		{name: "a watch that drops now and then", write: logs(150*second, time.Hour, "E", cutOff), now: time.Hour},
		{name: "a watch on a file", write: logs(45*second, 5*minute, "E", "Failed to watch the settings: too many open files"), now: 5 * minute},
		{name: "short waits", write: logs(10*second, 5*minute, "I", fmt.Sprintf(waited, "1.9s")), now: 5 * minute},
		{name: "long waits at start-up", write: logs(10*second, minute, "I", fmt.Sprintf(waited, "9.2s")), now: 5 * minute},
		{name: "long waits that last", write: logs(10*second, 3*minute, "I", fmt.Sprintf(waited, "9.2s")), now: 3 * minute, want: open("throttled")},
		{
			name: "in the newer wording", now: 3 * minute, want: open("throttled"),
			write: logs(10*second, 3*minute, "I", `"Waited before sending request" delay="1m2s" reason="client-side throttling, not priority and fairness" verb="GET" URL="https://10.0.0.1/api"`),
		},
		{name: "waits that the API server asked for", write: logs(10*second, 3*minute, "I", "Waited for 9s, retries: 1, retry-after: 9s - retry-reason: due to server-side throttling"), now: 3 * minute},
		{name: "a burst of one error", write: logs(100*ms, minute, "E", dry), now: 5 * minute},
		{name: "nineteen of it", write: logs(10*second, 190*second, "E", dry), now: 5 * minute},
		{name: "twenty", write: logs(10*second, 200*second, "E", dry), now: 5 * minute, want: open("repeated-error")},
		{
			name: "two causes at once", now: 5 * minute, want: append(open("forbidden"), open("throttled")...),
			write: afterAPass(func(pod *logtest.Pod) {
				repeating(5*second, 5*minute, "E", refused)(pod)
				repeating(10*second, 3*minute, "I", fmt.Sprintf(waited, "9.2s"))(pod)
			}),
		},
		{
			name: "another program's trouble", now: 5 * minute,
			write: func(_ *logtest.Log, pod *logtest.Pod) {
				klog(pod, 0, "I", "Waiting for caches to sync for RequestHeaderAuthRequestController")
				klog(pod, 0, "I", `"Starting controller" name="client-ca::kube-system"`)
				repeating(5*second, 5*minute, "E", refused)(pod)
				repeating(5*second, 5*minute, "E", dry)(pod)
				crash(pod, 5*minute)
			},
		},
	})
}

func TestCrashWithNoTimeFollowsTheLineBeforeIt(t *testing.T) {
	found := analyseText(t, append([]string{`{"level":"info","ts":"2031-05-14T09:00:00Z","logger":"setup","msg":"starting manager"}`}, crashLines...)...)
	logtest.Expect(t, 1, len(found.Incidents))
	logtest.Expect(t, logtest.At(1), found.Incidents[0].FirstSeen)
	logtest.Expect(t, model.OrNull("internal/saw/saw.go:31"), found.Incidents[0].Site)
	logtest.Expect(t, 0, len(found.Objects))
	logtest.Expect(t, true, strings.Contains(found.Incidents[0].Advice, "run kubectl logs --previous on the operator's pod."))
}

func TestForbiddenWatchGivesTheCommandToCheckIt(t *testing.T) {
	log := &logtest.Log{}
	afterAPass(repeating(20*second, 2*minute, "E", "Failed to watch *v1.Secret: "+mayNotList))(log, log.Pod("pruner", 0))
	got := logtest.Analyse(t, log).Incidents[0]
	logtest.Expect(t, "The operator operators/pruner may not read secrets.", got.Summary)
	logtest.Expect(t, true, strings.HasSuffix(got.Advice, "kubectl auth can-i list secrets -A --as system:serviceaccount:operators:pruner."))
}

func TestOnlyAnOperatorsFailuresRaiseAnything(t *testing.T) {
	fails := func(message string, fields ...string) func(*logtest.Log, *logtest.Pod) {
		return func(_ *logtest.Log, pod *logtest.Pod) {
			logtest.Every(30*second, second, 5*minute, func(at time.Duration) { pod.Line(at, "error", message, fields...) })
			crash(pod, 5*minute)
		}
	}
	named := []string{"namespace", "north", "name", "quince", "error", dry}
	both := []string{"error-loop/unknown warning>warning", "operator-fault/crash warning>warning"}
	runScenarios(t, []scenario{
		{name: "a mirror", write: fails("error syncing folder north/quince: " + dry), now: 6 * minute},
		{name: "a mailer", write: fails("could not post the letter, will retry", named...), now: 6 * minute},
		{name: "a ledger", write: fails("failed to reconcile receipt, will retry", named...), now: 6 * minute},
		{name: "a plain error", write: fails("the upload broke off", named...), now: 6 * minute},
		{name: "a courier that gives up", write: fails("no answer, giving up", named...), now: 8 * minute},
		{name: "a web framework", write: fails("request failed", "controller", "TreesController", "action", "show", "name", "quince"), now: 6 * minute},
		{name: "a kind", write: fails("could not prune, will retry", append(named, "kind", "Tree")...), now: 6 * minute, want: both},
		{name: "a pass", write: fails("reconcile failed", named...), now: 6 * minute, want: both},
		{name: "a work queue", write: fails("error syncing 'north/quince': " + dry + ", requeuing"), now: 6 * minute, want: both},
		{
			name: "loose words from a known operator", now: 6 * minute, want: both,
			write: func(log *logtest.Log, pod *logtest.Pod) {
				start(pod, 0)
				fails("could not post the letter, will retry", named...)(log, pod)
			},
		},
	})
}

func TestAPanicAndTheCrashThatItCausesAreOneProblem(t *testing.T) {
	for crashAt, want := range map[time.Duration][]string{minute + ms: {"operator-fault"}, 3 * minute: {"error-loop", "operator-fault"}} {
		log := &logtest.Log{}
		pod := log.Pod("pruner", 0)
		pod.Line(minute, "info", "Observed a panic in reconciler: nil map", pod.Begin(minute, quince)...)
		pod.Line(minute, "info", "Carrying on")
		crash(pod, crashAt)
		found := logtest.Analyse(t, log)
		var got []string
		for _, problem := range found.Problems {
			got = append(got, string(problem.Type))
		}
		logtest.Expect(t, 2, len(found.Incidents))
		logtest.Expect(t, want, slices.Sorted(slices.Values(got)))
	}
}

func TestPanicsAtTheSiteOfACrashJoinIt(t *testing.T) {
	log := &logtest.Log{}
	pod := log.Pod("pruner", 0)
	for i, name := range []string{"quince", "pear"} {
		at := time.Duration(i) * time.Hour
		fields := pod.Begin(at, logtest.Object{Kind: "Tree", Namespace: "north", Name: name})
		pod.Line(at, "error", "Observed a panic", append(fields, "stacktrace", strings.Join(crashLines[3:], "\n"))...)
		crash(pod, at+ms)
	}
	found := logtest.Analyse(t, log)
	logtest.Expect(t, []int{4, 1}, []int{len(found.Incidents), len(found.Problems)})
}

func TestARecoveredPanicCountsByItsErrorAlone(t *testing.T) {
	runScenarios(t, []scenario{{
		name: "one line", now: minute, want: []string{"error-loop/panic warning>warning"},
		write: func(_ *logtest.Log, pod *logtest.Pod) { pod.Fail(0, quince, "panic: nil map [recovered]") },
	}})
}
