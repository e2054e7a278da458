package worker

import (
	"testing"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestALateLoopAlertsUntilItsLinesStop(t *testing.T) {
	t.Parallel()
	for _, lag := range []time.Duration{150 * time.Second, 6 * time.Hour} {
		t.Run(lag.String(), func(t *testing.T) {
			t.Parallel()
			const parts, flush = 12, 20 * time.Second
			r, log := newFixture(t), loopLog(parts*flush)
			now := lag
			for part := range parts {
				now += flush
				r.offset.Store(int64(now))
				r.send(t, "c", between(log, float64(part)/parts, float64(part+1)/parts))
				// The loop takes over a minute to count. Look both at a delivery and just before the next.
				for _, after := range []time.Duration{0, flush - time.Second} {
					if r.at(t, now+after, "c"); part >= 4 && !r.alerts(t) {
						t.Fatalf("no alert %v after delivery %d", after, part)
					}
				}
			}
			r.offset.Store(int64(now + mins))
			r.send(t, "c", log.Body()) // Repeats are no sign that the source goes on.
			if ended := only(t, r.at(t, now+90*time.Second, "c")); ended.Ending != model.EndedSilent || r.alerts(t) {
				t.Errorf("once the lines have stopped: %+v", ended)
			}
		})
	}
}

func TestAnOldRecordingEndsAtOnce(t *testing.T) {
	t.Parallel()
	r, log := newFixture(t), loopLog(4*mins)
	for part := range 2 {
		r.offset.Store(int64(day + time.Duration(part)*time.Second))
		r.send(t, "c", between(log, float64(part)/2, float64(part+1)/2))
		if got := only(t, r.at(t, day+time.Duration(part)*time.Second, "c")); got.State != model.StateResolved {
			t.Errorf("after part %d: %+v", part, got)
		}
	}
}

func TestALateSourceEndsALoopByItsOwnClock(t *testing.T) {
	t.Parallel()
	const lag = 10 * mins
	r, log := newFixture(t), loopLog(2*mins)
	pod := log.Pod("pruner", 0)
	for at := 2 * mins; at <= 5*mins; at += mins {
		pod.Line(at, "info", "Certificate rotated")
		r.offset.Store(int64(at + lag))
		r.send(t, "c", log.Body())
		got := only(t, r.at(t, at+lag, "c"))
		if at == 2*mins && got.State != model.StateOpen || at == 5*mins && (got.State != model.StateResolved || got.EndedAt > logtest.At(at)) {
			t.Errorf("with lines up to %v: %+v", at, got)
		}
	}
}

func TestALateSourceHasItsMinuteToRetry(t *testing.T) {
	t.Parallel()
	const lag = 150 * time.Second
	r := newFixture(t)
	deliver := func(at time.Duration, write func(*logtest.Pod)) []model.Incident {
		r.offset.Store(int64(at + lag))
		r.send(t, "c", written(write))
		return r.at(t, at+lag, "c").Incidents
	}
	deliver(0, func(pod *logtest.Pod) { pod.Succeed(0, medlar) })
	if got := deliver(10*time.Second, func(pod *logtest.Pod) { pod.Fail(10*time.Second, quince, "terminal error: no sap") }); len(got) != 0 {
		t.Errorf("a stall opened before its minute was up: %+v", got)
	}
	if got := only(t, r.at(t, lag+71*time.Second, "c")); got.State != model.StateOpen {
		t.Errorf("after its minute: %+v", got)
	}
}
