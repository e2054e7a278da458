package worker

import (
	"errors"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

// sweepAndLog returns what sweeps once, and returns the start of each message that is logged of it.
func (r *fixture) sweepAndLog() func() string {
	core, logs := observer.New(zap.InfoLevel)
	s, failures := r.newSweeper(), New(r.Store, Options{Logger: zap.New(core)}).newFailureLog()
	return func() (said string) {
		_, err := s.sweep(r.ctx, nil)
		failures.report(r.ctx, err)
		for _, entry := range logs.TakeAll() {
			start, _, _ := strings.Cut(entry.Message, ";")
			said += start
		}
		return said
	}
}

func TestAFailureEndsInTheLogOnlyOnceItsWorkIsDone(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	sweep := r.sweepAndLog()
	r.exec(t, timeOutOnQuince)
	r.send(t, "c", bothPass(0))
	r.sweepOnce(t)
	logtest.Expect(t, "evaluation fails for some objects", sweep())
	logtest.Expect(t, "", sweep())
	r.offset.Store(int64(repeatFailureEvery))
	logtest.Expect(t, "evaluation fails for some objects", sweep())

	anotherReplica := r.hold(t, `SELECT pg_advisory_xact_lock($1)`, int64(history.NameID("c", quince.Name)))
	logtest.Expect(t, "", sweep())
	anotherReplica()
	r.exec(t, `DROP TRIGGER slow ON objects`)
	logtest.Expect(t, "evaluation works again", sweep())
	logtest.Expect(t, "", sweep())
}

func TestAFailureOfSomeNamesHidesNoOther(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	sweep := r.sweepAndLog()
	r.send(t, "c", bothPass(0))
	r.at(t, time.Second, "c")
	releaseRow := r.hold(t, `SELECT FROM objects WHERE name = 'quince' FOR UPDATE`)
	r.send(t, "c", bothPass(time.Second))
	logtest.Expect(t, "evaluation fails for some objects", sweep())

	releaseTable := r.hold(t, `LOCK TABLE counters IN SHARE MODE`)
	r.send(t, "c", bothPass(2*time.Second))
	logtest.Expect(t, "evaluation fails", sweep())
	anotherReplica := r.hold(t, `SELECT FROM shards FOR UPDATE`)
	logtest.Expect(t, "", sweep())

	anotherReplica()
	releaseTable()
	releaseRow()
	logtest.Expect(t, "evaluation works again", sweep())
}

func TestASweepReturnsTheWiderOfTwoFailures(t *testing.T) {
	wide, s := errors.New("no shard works"), new(sweeper)
	for _, failures := range [][]error{{wide, errSomeNames}, {errSomeNames, wide}} {
		for _, err := range failures {
			s.note(err)
		}
		if got := s.takeFailure(); !errors.Is(got, wide) {
			t.Errorf("of %v it returned %v", failures, got)
		}
	}
}

func TestAFailureLastsWhileAKeyIsOverdue(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	sweep := r.sweepAndLog()
	r.send(t, "c", written(func(pod *logtest.Pod) { pod.Conflict(0, quince) }))
	r.at(t, 0, "c")
	r.offset.Store(int64(time.Hour))
	releaseTable := r.hold(t, `LOCK TABLE incidents IN SHARE MODE`)
	logtest.Expect(t, "evaluation fails", sweep())
	anotherReplica := r.hold(t, `SELECT FROM shards FOR UPDATE`)
	logtest.Expect(t, "", sweep())
	anotherReplica()
	releaseTable()
	logtest.Expect(t, "evaluation works again", sweep())
}
