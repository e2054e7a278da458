package worker

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/cli/report"
	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/detect/verdict"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func (r *fixture) verdictAt(t *testing.T, offset time.Duration, cluster string) verdict.Verdict {
	t.Helper()
	r.at(t, offset, cluster)
	v, err := r.Verdict(r.ctx, cluster)
	must(t, err)
	return v
}

func TestTheServerAndTheCommandLineGiveOneVerdict(t *testing.T) {
	t.Parallel()
	const cause = "the ladder is too short"
	failThrice := func(pod *logtest.Pod) {
		logtest.Every(10*time.Second, mins, mins+30*time.Second, func(at time.Duration) { pod.Fail(at, quince, cause) })
	}
	loop := func(pod *logtest.Pod) {
		logtest.Every(fast, 0, 2*mins, func(at time.Duration) { pod.Succeed(at, quince) })
	}
	quietFailure := func(log *logtest.Log) *logtest.Pod {
		quiet := log.Pod("grafter", 0)
		quiet.Line(mins, "error", "Reconciler error", "controller", "tree", "controllerKind", "Tree", "namespace", "north", "name", "sloe",
			"reconcileID", "1", "error", cause)
		return quiet
	}
	r := newFixture(t)
	for _, test := range []struct {
		name  string
		write func(*logtest.Log, *logtest.Pod)
		end   time.Duration
		state verdict.State
		says  string
	}{
		{"healthy", func(*logtest.Log, *logtest.Pod) {}, 5 * mins, verdict.OK, "status was not checked"},
		{"failed", func(_ *logtest.Log, pod *logtest.Pod) { failThrice(pod) }, 5 * mins, verdict.Unknown,
			`The last 3 passes on Tree north/quince failed with "` + cause + `". That is too few to call a loop.`},
		{"then-succeeded", func(_ *logtest.Log, pod *logtest.Pod) { failThrice(pod); pod.Succeed(2*mins, quince) }, 5 * mins, verdict.OK, ""},
		{"then-deleted", func(log *logtest.Log, pod *logtest.Pod) { failThrice(pod); log.Client("admin").Delete(2*mins, quince) }, 5 * mins, verdict.OK, ""},
		{"then-ready", func(log *logtest.Log, pod *logtest.Pod) {
			failThrice(pod)
			log.Status(quince, logtest.Condition("Ready=True", 2*mins, ""))
		}, 5 * mins, verdict.OK, ""},
		{"then-status-rewritten", func(log *logtest.Log, pod *logtest.Pod) {
			failThrice(pod)
			log.Snapshot(quince, model.Snapshot{
				Live: true, Conditions: []model.Condition{logtest.Condition("Ready=True", 0, "")},
				Managers: []model.Manager{{Name: "pruner", Status: true, Time: logtest.At(5 * mins)}},
			})
		}, 5 * mins, verdict.OK, ""},
		{"retry-under-way", func(_ *logtest.Log, pod *logtest.Pod) { failThrice(pod); pod.Begin(2*mins, quince) }, 2 * mins, verdict.Unknown, cause},
		{"retry-did-not-fail", func(_ *logtest.Log, pod *logtest.Pod) { failThrice(pod); pod.Begin(2*mins, quince) }, 5 * mins, verdict.OK, ""},
		{"never-heard-of-again", func(_ *logtest.Log, pod *logtest.Pod) { failThrice(pod); pod.Succeed(25*time.Hour, medlar) }, 25 * time.Hour, verdict.OK, ""},
		{"no-clean-passes", func(log *logtest.Log, _ *logtest.Pod) { quietFailure(log) }, 5 * mins, verdict.Unknown, cause},
		{"no-clean-passes-later", func(log *logtest.Log, _ *logtest.Pod) {
			quietFailure(log).Line(20*mins, "info", "Certificate rotated")
			log.Client("admin").Update(20*mins, medlar)
		}, 20 * mins, verdict.OK, ""},
		{"conflict", func(_ *logtest.Log, pod *logtest.Pod) { pod.Conflict(mins, quince) }, mins + time.Second, verdict.Unknown, "not proved harmless"},
		{"conflict-retried", func(_ *logtest.Log, pod *logtest.Pod) {
			pod.Conflict(mins, quince)
			pod.Succeed(mins+time.Second, quince)
		}, 10 * mins, verdict.OK, ""},
		{"loop", func(_ *logtest.Log, pod *logtest.Pod) { loop(pod) }, 2 * mins, verdict.Warning, ""},
		{"cut-off", func(log *logtest.Log, _ *logtest.Pod) { loop(log.Pod("grafter", 0)) }, 55 * mins, verdict.Unknown,
			"The source fell silent during the hot loop on Tree north/quince"},
		{"cut-off-long-ago", func(log *logtest.Log, _ *logtest.Pod) { loop(log.Pod("grafter", 0)) }, 70 * mins, verdict.OK, ""},
	} {
		log := &logtest.Log{}
		pod := log.Pod("pruner", 0)
		pod.Succeed(0, medlar)
		test.write(log, pod)
		pod.Succeed(test.end, medlar)

		batches := []model.Batch{logtest.Parse(t, log.Body())}
		local := report.Report{Sources: coverage.Of(test.name, batches), Input: report.Input{LastSeen: logtest.At(test.end + time.Second)}}
		local.Findings = detect.Analyse(test.name, batches, rules.Defaults())
		r.offset.Store(int64(test.end + time.Second))
		r.send(t, test.name, log.Body())
		want, got := local.Verdict(), r.verdictAt(t, test.end+time.Second, test.name)
		if want.State != test.state || !strings.Contains(strings.Join(want.Unseen, " "), test.says) {
			t.Errorf("%s: got %+v, want %s and %q", test.name, want, test.state, test.says)
		}
		if got.State != want.State || !slices.Equal(got.Unseen, want.Unseen) {
			t.Errorf("%s: the server says %+v, and the command line %+v", test.name, got, want)
		}
	}
}

func TestAnOldRecordingIsNotCalledHealthy(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.offset.Store(int64(30 * day))
	r.send(t, "failed", written(func(pod *logtest.Pod) { pod.Succeed(0, quince); pod.Fail(mins, quince, "the ladder is too short") }))
	r.send(t, "looped", loopLog(2*mins).Body())
	for cluster, says := range map[string]string{"failed": "ladder", "looped": "fell silent", "absent": "No logs yet"} {
		if got := r.verdictAt(t, 30*day, cluster); got.State != verdict.Unknown || !strings.Contains(got.Summary, says) {
			t.Errorf("%s: got %+v", cluster, got)
		}
	}
	r.triage(t, only(t, r.at(t, 30*day, "looped")).Problem, model.Triage{State: model.TriageMuted, Reason: "known", Until: logtest.At(31 * day)})
	if got := r.verdictAt(t, 30*day, "looped"); got.State != verdict.OK {
		t.Errorf("once muted: got %+v", got)
	}
}
