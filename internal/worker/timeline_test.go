package worker

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func (r *fixture) timeline(t *testing.T, log *logtest.Log, until time.Duration) model.Timeline {
	t.Helper()
	r.upTo(t, log, until)
	detail, err := r.Object(r.ctx, r.at(t, until, "c").Objects[0].ID, 0)
	must(t, err)
	return detail.Timeline
}

func total(series [model.TimelineSteps]int64) (sum int64) {
	for _, count := range series {
		sum += count
	}
	return sum
}

func TestTimelineShowsTheWriteThatWonAndTellsSpecFromStatus(t *testing.T) {
	t.Parallel()
	log := &logtest.Log{}
	mower, pruner := log.Client("mower"), log.Client("pruner")
	pruner.Subresource = "status"
	mower.Patch = `{"spec":{"height":3}}`
	mower.Update(0, quince)
	pruner.Lose(time.Millisecond, quince)
	logtest.Every(slow, slow, 5*mins, func(at time.Duration) { pruner.Update(at, quince) })

	timeline := newFixture(t).timeline(t, log, 5*mins)
	var got [][2]int64
	for _, lane := range timeline.Lanes {
		got = append(got, [2]int64{total(lane.Writes), total(lane.StatusWrites)})
	}
	if !slices.Equal(got, [][2]int64{{1, 0}, {29, 29}}) {
		t.Errorf("writes, and those to status: %v", got)
	}
	first, last := timeline.Lines[0].Text, timeline.Lines[len(timeline.Lines)-1].Text
	if !strings.Contains(first, "mower") || !strings.Contains(first, "spec.height") || !strings.Contains(last, "wrote status") {
		t.Errorf("lines: %+v", timeline.Lines)
	}
}

func TestTimelineTellsReplicasFromRestarts(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		oldUntil, newFrom  time.Duration
		restarts, replicas int
	}{
		"side by side":   {5 * mins, time.Second / 2, 0, 2},
		"scaled up":      {5 * mins, 2 * mins, 0, 2},
		"replaced":       {2 * mins, 2 * mins, 1, 1},
		"rolling update": {2*mins + 30*time.Second, 2 * mins, 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			log := &logtest.Log{}
			logtest.Every(slow, 0, c.oldUntil, func(at time.Duration) { log.Pod("pruner", 0).Succeed(at, quince) })
			logtest.Every(slow, c.newFrom, 5*mins, func(at time.Duration) { log.Pod("pruner", 1).Succeed(at+time.Second, quince) })
			if lane := newFixture(t).timeline(t, log, 5*mins).Lanes[0]; len(lane.Restarts) != c.restarts || lane.Replicas != c.replicas {
				t.Errorf("restarts %+v, %d replicas", lane.Restarts, lane.Replicas)
			}
		})
	}
}

func TestTimelineReachesTheStartOfADayLongLoop(t *testing.T) {
	t.Parallel()
	const length, batch, pace = 23 * time.Hour, 6 * mins, 1200 * time.Millisecond // Each batch seals a segment.
	r, log := newFixture(t), &logtest.Log{}
	pod := log.Pod("pruner", 0)
	pod.NoIDs = true
	logtest.Every(batch, 0, length, func(from time.Duration) {
		*log = logtest.Log{}
		logtest.Every(pace, from, from+batch, func(at time.Duration) {
			pod.Succeed(at, quince)
			pod.Client().Update(at+time.Millisecond, quince)
		})
		r.offset.Store(int64(from + batch))
		r.send(t, "c", log.Body())
		must(t, r.Settle(r.ctx))
	})

	timeline := r.timeline(t, log, length)
	passes := timeline.Lanes[0].Passes
	if timeline.From.Sub(logtest.At(0)) > time.Second || timeline.Clipped || timeline.EstimatedUntil == 0 {
		t.Errorf("from %v, clipped %v, estimated until %v", timeline.From.UTC(), timeline.Clipped, timeline.EstimatedUntil)
	}
	if total(passes) != int64(length/pace) || total(timeline.Lanes[1].Writes) != total(passes) || 2*slices.Min(passes[:]) < slices.Max(passes[:]) {
		t.Errorf("want %d passes at an even pace, and as many writes, got %+v", length/pace, timeline.Lanes)
	}
}
