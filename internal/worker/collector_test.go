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
	"github.com/loopwatch/loopwatch/internal/kube/heartbeat"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

const denial = "May not list pods across the cluster. Ask for list and watch on pods."

func beatAt(at time.Duration, unseen ...string) model.Heartbeat {
	return model.Heartbeat{At: logtest.At(at), Began: logtest.At(0), Collector: true, Unseen: unseen}
}

// collected is a collector's request: a snapshot and a heartbeat.
func collected(beat model.Heartbeat) []byte {
	snapshot := `{"loopwatchSnapshot":{"type":{"kind":"Tree"},"key":{"namespace":"north","name":"quince"}}}`
	return []byte(snapshot + "\n" + string(heartbeat.Line(beat)) + "\n")
}

func passAt(at time.Duration) []byte {
	return written(func(pod *logtest.Pod) { pod.Succeed(at, quince) })
}

// deliver sends some requests at a time, and returns the verdict then.
func (r *fixture) deliver(t *testing.T, at time.Duration, cluster string, bodies ...[]byte) verdict.Verdict {
	t.Helper()
	r.at(t, at, cluster)
	for _, body := range bodies {
		r.send(t, cluster, body)
		r.at(t, at, cluster)
	}
	return r.verdictAt(t, at, cluster)
}

func TestTheLatestHeartbeatCountsInAnyOrder(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	for name, test := range map[string]struct {
		beats [2]model.Heartbeat
		want  verdict.State
	}{
		"granted": {[2]model.Heartbeat{beatAt(0, denial), beatAt(mins)}, verdict.OK},
		"revoked": {[2]model.Heartbeat{beatAt(0), beatAt(mins, denial)}, verdict.Unknown},
		"tied":    {[2]model.Heartbeat{beatAt(mins), beatAt(mins, denial)}, verdict.Unknown},
	} {
		for first, cluster := range []string{name, name + "-reversed"} {
			bodies := [][]byte{passAt(mins), collected(test.beats[first]), collected(test.beats[1-first])}
			batches := []model.Batch{logtest.Parse(t, bodies[0]), logtest.Parse(t, slices.Concat(bodies[1:]...))}
			local := report.Report{Sources: coverage.Of(cluster, batches), Input: report.Input{LastSeen: logtest.At(mins)}}
			local.Findings = detect.Analyse(cluster, batches, rules.Defaults())
			want, got := local.Verdict(), r.deliver(t, mins, cluster, bodies...)
			if want.State != test.want || slices.Contains(want.Unseen, denial) != (test.want == verdict.Unknown) {
				t.Errorf("%s: got %+v, want %s", cluster, want, test.want)
			}
			if got.State != want.State || !slices.Equal(got.Unseen, want.Unseen) {
				t.Errorf("%s: the server says %+v, and the command line %+v", cluster, got, want)
			}
		}
	}
	if all := r.verdictAt(t, mins, ""); !strings.HasPrefix(all.Summary, "Cannot tell: in cluster ") || len(all.Unseen) != 4 {
		t.Errorf("for all clusters: got %+v", all)
	}
}

func TestAHeartbeatFromTheFutureIsReplaced(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.deliver(t, 0, "east", collected(beatAt(400*day, denial)))
	if got := r.deliver(t, mins, "east", passAt(mins), collected(beatAt(mins))); got.State != verdict.OK {
		t.Errorf("got %+v", got)
	}
}

func TestLogsAndTheCollectorDoNotHideEachOthersSilence(t *testing.T) {
	t.Parallel()
	const later = 20 * mins
	reading, once := beatAt(later), beatAt(0)
	reading.ReadsLogs, once.Collector = true, false
	both := [][]byte{passAt(0), collected(beatAt(0))}
	for name, test := range map[string]struct {
		first, then [][]byte
		summary     string
		// logged and collected are the metrics' times. Collected is -1 with no collector.
		logged, collected time.Duration
	}{
		"both go on":        {both, [][]byte{passAt(later), collected(beatAt(later))}, "Go back to bed", later, later},
		"logs stop":         {both, [][]byte{collected(beatAt(later))}, "logs from cluster east have stopped", 0, later},
		"collector stops":   {both, [][]byte{passAt(later)}, "the collector in cluster east has stopped", later, 0},
		"operators idle":    {both, [][]byte{collected(reading)}, "Go back to bed", later, later},
		"only a collector":  {both[1:], [][]byte{collected(beatAt(later))}, "Nothing harmful was seen", later, later},
		"a scan that ended": {[][]byte{passAt(0), collected(once)}, [][]byte{passAt(later)}, "Go back to bed", later, -1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newFixture(t)
			r.deliver(t, 0, "east", test.first...)
			if got := r.deliver(t, later, "east", test.then...); !strings.Contains(got.Summary, test.summary) {
				t.Errorf("got %+v, want %q", got, test.summary)
			}
			arrival, collected := r.alertData(t, 1).Arrivals[0], time.Duration(-1)
			if arrival.Collected != nil {
				collected = arrival.Collected.Sub(logtest.Start)
			}
			if logged := arrival.At.Sub(logtest.Start); logged != test.logged || collected != test.collected {
				t.Errorf("logs came at %s and the collector at %s, want %s and %s", logged, collected, test.logged, test.collected)
			}
		})
	}
}

func TestARemovedCollectorIsForgottenAfterAWeek(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.deliver(t, 0, "east", collected(beatAt(0, denial)))
	for _, step := range []struct {
		at   time.Duration
		want verdict.State
	}{{6 * day, verdict.Unknown}, {8 * day, verdict.OK}} {
		if got := r.deliver(t, step.at, "east", passAt(step.at)); got.State != step.want {
			t.Errorf("after %s: got %+v", step.at, got)
		}
	}
}

func TestACollectorIsMissedUnlessAnotherTookItsPlace(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	beat := func(cluster, name string, began, at time.Duration) {
		r.at(t, at, cluster)
		batch, latest := logtest.Parse(t, collected(beatAt(at))), beatAt(at)
		latest.Began = logtest.At(began)
		batch.Sources[0].Source, batch.Sources[0].Heartbeat = model.NewSource(model.Source{Name: name}), &latest
		must(t, r.Append(r.ctx, cluster, batch))
		r.at(t, at, cluster)
	}
	beat("beside", "collector of north", 0, 30*mins)
	beat("replaced", "collector of north", 0, 30*mins)
	beat("beside", "collector of south", 0, 50*mins)
	beat("replaced", "collector", 29*mins, 50*mins)
	for cluster, missed := range map[string]bool{"beside": true, "replaced": false} {
		if got := r.verdictAt(t, 50*mins, cluster); strings.Contains(got.Summary, "has stopped") != missed {
			t.Errorf("%s: got %+v", cluster, got)
		}
	}
	beat("beside", "collector of south", 0, 8*day)
	if got := r.verdictAt(t, 8*day+20*mins, "beside"); !strings.Contains(got.Summary, "has stopped") {
		t.Errorf("one that is long gone hides the other: got %+v", got)
	}
}
