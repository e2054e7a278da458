package detect_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestCounting(t *testing.T) {
	request := []string{"request", "north/quince"}
	rejected := []string{"error", quince.Rejection()}
	tests := []struct {
		name  string
		write func(log *logtest.Log, pod *logtest.Pod)
		want  []string
	}{
		{"an echo under one id is one conflict", func(_ *logtest.Log, pod *logtest.Pod) {
			pod.Conflict(0, quince)
		}, []string{"Tree north/quince 1/1/1"}},
		{"one wording twice under one id is two", func(_ *logtest.Log, pod *logtest.Pod) {
			fields := append(pod.Begin(0, quince), rejected...)
			pod.Line(second, "info", "Retrying", fields...)
			pod.Line(2*second, "info", "Retrying", fields...)
			pod.Line(3*second, "error", "Reconciler error", fields...)
		}, []string{"Tree north/quince 1/2/1"}},
		{"without ids, wordings within 100 ms are one and further apart two", func(_ *logtest.Log, pod *logtest.Pod) {
			pod.Line(0, "error", "Could not save", rejected...)
			pod.Line(90*ms, "error", "Requeued", rejected...)
			pod.Line(300*ms, "error", "Gave way", rejected...)
		}, []string{"trees quince 0/2/0"}},
		{"a new pass ends a group", func(_ *logtest.Log, pod *logtest.Pod) {
			pod.NoIDs = true
			pod.Line(ms, "error", "Could not save", append(pod.Begin(0, quince), rejected...)...)
			pod.Line(9*ms, "error", "Could not label", append(pod.Begin(5*ms, quince), rejected...)...)
		}, []string{"Tree north/quince 2/2/2"}},
		{"a child of the same name is its own object", func(_ *logtest.Log, pod *logtest.Pod) {
			pod.Fail(0, quince, logtest.Object{Kind: "Secret", Name: "quince"}.Rejection())
		}, []string{"Secret north/quince 0/1/0", "Tree north/quince 1/0/1"}},
		{"no namespace joins the one known object", func(_ *logtest.Log, pod *logtest.Pod) {
			pod.BareConflict(0, quince)
			pod.Succeed(time.Hour, quince)
			pod.Succeed(0, logtest.Object{Kind: "Hedge", Namespace: "south", Name: "quince"})
		}, []string{"Hedge south/quince 1/0/0", "Tree north/quince 1/1/0"}},
		{"no namespace stays apart from two", func(_ *logtest.Log, pod *logtest.Pod) {
			pod.BareConflict(0, quince)
			pod.Succeed(0, quince)
			pod.Succeed(0, logtest.Object{Kind: "Tree", Namespace: "south", Name: "quince"})
		}, []string{"Tree north/quince 1/0/0", "Tree south/quince 1/0/0", "trees quince 0/1/0"}},
		{"a line with no kind or id adds no pass beside ids", func(_ *logtest.Log, pod *logtest.Pod) {
			pod.Line(0, "info", "Reconciling", request...)
			pod.Succeed(ms, quince)
			pod.Line(second, "info", "Reconciling", request...)
		}, []string{"Tree north/quince 1/0/0"}},
		{"a start and its error are one pass", func(_ *logtest.Log, pod *logtest.Pod) {
			pod.NoIDs = true
			pod.Fail(0, quince, "frost")
			pod.Succeed(second, quince)
		}, []string{"Tree north/quince 2/0/1"}},
		{"an end before the first start adds one", func(_ *logtest.Log, pod *logtest.Pod) {
			pod.Line(0, "info", "Successfully Reconciled", request...)
			pod.Line(second, "info", "Reconciling", request...)
			pod.Line(2*second, "info", "Reconciling", request...)
		}, []string{"north/quince 3/0/0"}},
		{"an id met again after a quarter of an hour is a new pass", func(_ *logtest.Log, pod *logtest.Pod) {
			fields := pod.Begin(0, quince)
			pod.Line(14*minute, "info", "Reconciling", fields...)
			pod.Line(30*minute, "info", "Reconciling", fields...)
		}, []string{"Tree north/quince 2/0/0"}},
		{"identical lines in one second are each a pass", func(_ *logtest.Log, pod *logtest.Pod) {
			pod.NoIDs, pod.WholeSeconds = true, true
			logtest.Every(10*ms, 0, second, func(at time.Duration) { pod.Succeed(at, quince) })
		}, []string{"Tree north/quince 100/0/0"}},
		{"many passes in flight in one second", func(_ *logtest.Log, pod *logtest.Pod) {
			logtest.Every(ms, 0, 500*ms, func(at time.Duration) {
				pod.Line(at+500*ms, "error", "Reconciler error", append(pod.Begin(at, quince), "error", "frost")...)
			})
		}, []string{"Tree north/quince 500/0/500"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			log := &logtest.Log{}
			test.write(log, log.Pod("pruner", 0))
			logtest.Expect(t, test.want, logtest.Counts(logtest.Analyse(t, log)))
		})
	}
}

func TestOrderBatchingAndRepetitionChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		log := logtest.Random(t)
		want := detect.Analyse("test", []model.Batch{logtest.Parse(t, log.Body())}, rules.Defaults())
		var batches []model.Batch
		for _, body := range logtest.Deliveries(t, log.Records()) {
			batches = append(batches, logtest.Parse(t, body))
		}
		if diff := logtest.Diff(want, detect.Analyse("test", batches, rules.Defaults())); diff != "" {
			t.Fatalf("(-in order +as delivered):\n%s", diff)
		}
	})
}
