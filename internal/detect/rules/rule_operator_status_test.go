package rules_test

import (
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

const proof = "it holds a Lease"

var working = model.OperatorStatus{Proof: proof, Working: true}

func lapsedAt(at time.Duration) model.OperatorStatus {
	return model.OperatorStatus{Proof: proof, Down: &model.Downtime{Since: logtest.At(at), Lease: "operators/pruner", Renewed: logtest.At(at - 15*second)}}
}

// exited is a pod, days old, whose container ended after ten seconds.
func exited(at time.Duration, reason string, restarts int64, delay time.Duration) model.OperatorStatus {
	return model.OperatorStatus{Proof: proof, Working: delay == 0, Exit: &model.ContainerExit{
		Started: logtest.At(at - 10*second), Ended: logtest.At(at), Reason: reason, Code: 2, Restarts: restarts,
		PodStarted: logtest.At(-100 * time.Hour), BackingOff: delay > 0, Delay: delay,
	}}
}

type statuses map[time.Duration]model.OperatorStatus

func (s statuses) write(_ *logtest.Log, pod *logtest.Pod) {
	for at, status := range s {
		pod.Shows(at, status)
	}
}

func (s statuses) after(write func(*logtest.Pod)) func(*logtest.Log, *logtest.Pod) {
	return func(log *logtest.Log, pod *logtest.Pod) {
		afterAPass(write)(log, pod)
		s.write(log, pod)
	}
}

func TestDown(t *testing.T) {
	lapsed := statuses{3 * minute: lapsedAt(0)}
	noPod := model.OperatorStatus{Proof: proof, Down: &model.Downtime{Since: logtest.At(0), Reason: "ContainerCreating"}}
	runScenarios(t, []scenario{
		{name: "a minute is a handover", write: statuses{minute: lapsedAt(0)}.write, now: minute},
		{name: "three are a ticket", write: lapsed.write, now: 3 * minute, want: fault("down", "warning>warning")},
		{name: "ten are a page at first sight", write: statuses{10 * minute: lapsedAt(0)}.write, now: 10 * minute, want: fault("down", "critical>critical")},
		{name: "a renewal ends it", write: statuses{3 * minute: lapsedAt(0), 4 * minute: working}.write, now: 4 * minute, want: fault("down", "warning>recovered")},
		{name: "so does its removal", write: statuses{3 * minute: lapsedAt(0), 4 * minute: {Removed: true}}.write, now: 4 * minute, want: fault("down", "warning>recovered")},
		{
			name: "a log that goes on does not", now: time.Hour, want: fault("down", "warning>silent"),
			write: lapsed.after(func(pod *logtest.Pod) { pod.Line(30*minute, "info", "serving metrics") }),
		},
		{name: "an image takes time to pull", write: statuses{4 * minute: noPod}.write, now: 4 * minute},
		{name: "but not for ever", write: statuses{6 * minute: noPod}.write, now: 6 * minute, want: fault("down", "warning>warning")},
		{name: "the threshold can be set", write: lapsed.write, now: 3 * minute, config: func(c *rules.Config) { c.Thresholds.OperatorFault.DownFor = 4 * minute }},
	})
}

func TestCrashesThatPodsShow(t *testing.T) {
	const now = 20 * minute
	ticket, page := fault("crash", "warning>warning"), fault("crash", "critical>critical")
	once := func(status model.OperatorStatus, change func(*model.OperatorStatus)) func(*logtest.Log, *logtest.Pod) {
		if change != nil {
			change(&status)
		}
		return statuses{now: status}.write
	}
	loop := func() model.OperatorStatus { return exited(now-minute, "Error", 9, 5*minute) }
	guess := func(s *model.OperatorStatus) { s.Proof = "" }
	runScenarios(t, []scenario{
		{name: "one restart", write: once(exited(now-minute, "Error", 1, 0), nil), now: now},
		{name: "one OOM kill", write: once(exited(now-minute, "OOMKilled", 1, 0), nil), now: now, want: ticket},
		{name: "one long ago", write: once(exited(minute, "OOMKilled", 1, 0), nil), now: now},
		{name: "restarts over months", now: now, write: once(exited(now-minute, "Error", 40, 0), func(s *model.OperatorStatus) { s.Exit.Started = logtest.At(-time.Hour) })},
		{name: "a young loop in an old pod", write: once(exited(now-second, "Error", 40, 20*second), nil), now: now, want: ticket},
		{name: "an old loop", write: once(loop(), nil), now: now, want: page},
		{name: "beside a leader that works", write: once(loop(), func(s *model.OperatorStatus) { s.Exit.OtherLeads = true }), now: now, want: ticket},
		{name: "a guess", write: once(loop(), guess), now: now},
		{name: "a guess that its log proves", now: now, want: page, write: func(log *logtest.Log, pod *logtest.Pod) {
			start(pod, now-2*minute)
			once(loop(), guess)(log, pod)
		}},
		{name: "with the logged crash and the lapsed Lease", now: now, want: page, write: func(log *logtest.Log, pod *logtest.Pod) {
			crash(pod, now-minute)
			once(loop(), func(s *model.OperatorStatus) { s.Down = lapsedAt(0).Down })(log, pod)
		}},
		{name: "exits that the log explains", now: now, want: fault("missing-crd", "critical>critical"), write: statuses{now: loop()}.after(func(pod *logtest.Pod) {
			pod.Line(now-minute, "error", "problem running manager", "error", unknownKind)
		})},
		{name: "a scan that ends shows no recovery", write: once(loop(), nil), now: time.Hour, want: fault("crash", "critical>silent")},
		{
			name: "a container that runs on does", now: time.Hour, want: fault("crash", "critical>recovered"),
			write: statuses{now: loop(), now + 5*minute: exited(now-minute, "Error", 10, 0)}.write,
		},
		{name: "a new pod ends it sooner", write: statuses{now: loop(), now + 2*minute: working}.write, now: now + 2*minute, want: fault("crash", "critical>recovered")},
	})
}

func TestObjectsThatNoLogNamesJoinTheirOperatorsFault(t *testing.T) {
	for name, problems := range map[string]int{"pruner": 1, "orchard-operator": 1, "kiln-operator": 2} {
		log := &logtest.Log{}
		log.Pod(name, 0).Shows(20*minute, lapsedAt(minute))
		log.Snapshot(quince, edited(nil))
		found := detect.AnalyseAt("test", []model.Batch{logtest.Parse(t, log.Body())}, rules.Defaults(), logtest.At(20*minute))
		logtest.Expect(t, []int{2, problems}, []int{len(found.Incidents), len(found.Problems)})
		logtest.Expect(t, rules.CauseDown, found.Problems[0].Cause)
	}
}
