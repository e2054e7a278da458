package worker

import (
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest/observer"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/testutil/logtest"
)

func TestAFailureEndsInTheLogOnlyOnceItsWorkIsDone(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	core, logs := observer.New(zapcore.InfoLevel)
	r.logger = zap.New(core)
	s := r.newSweeper()
	sweep := func(after string, impatient <-chan time.Time, wantEnds int) {
		t.Helper()
		_, err := s.sweep(r.ctx, impatient)
		s.report(err)
		failures, ends := logs.FilterMessageSnippet("evaluation fails").Len(), logs.FilterMessage("evaluation works again").Len()
		if failures != 1 || ends != wantEnds {
			t.Fatalf("after %s, the log has %d failures and %d ends", after, failures, ends)
		}
	}
	r.exec(t, timeOutOnQuince)
	r.send(t, "c", bothPass(0))
	r.sweepOnce(t)
	sweep("a slow name failed", nil, 0)
	sweep("it failed again", nil, 0)

	release := r.hold(t, `SELECT pg_advisory_xact_lock($1)`, int64(history.NameID("c", quince.Name)))
	sweep("another replica took it", nil, 0)
	release()
	r.exec(t, `DROP TRIGGER slow ON objects`)
	must(t, r.Settle(r.ctx))

	r.exec(t, takeLongOnQuince)
	release = r.hold(t, `SELECT pg_advisory_xact_lock(7)`)
	r.send(t, "c", bothPass(time.Second))
	sweep("a round outlasted its sweep", atOnce(), 0)
	release()
	s.running.Wait()

	sweep("all was evaluated", nil, 1)
	logtest.Expect(t, 2, r.passes(t, "quince"))
}
