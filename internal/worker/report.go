package worker

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"
)

// repeatFailureEvery is how often a failure that lasts is logged.
const repeatFailureEvery = time.Minute

// errSomeNames marks a failure that holds up only some names. It may last long, and must hide no other.
var errSomeNames = errors.New("some names have to wait")

// failureLog tells when evaluation fails, and when it works again.
type failureLog struct {
	*Worker
	// failedAt is the time of the last failure, or zero once its end is logged.
	failedAt time.Time
	// loggedAt is by message.
	loggedAt map[string]time.Time
}

func (w *Worker) newFailureLog() *failureLog {
	return &failureLog{Worker: w, loggedAt: map[string]time.Time{}}
}

// report takes the result of a sweep.
func (l *failureLog) report(ctx context.Context, err error) {
	if err == nil {
		l.reportEnd(ctx)
		return
	}
	message := "evaluation fails; the evidence is kept and will be tried again"
	if errors.Is(err, errSomeNames) {
		message = "evaluation fails for some objects; their evidence is kept and will be tried again"
	}
	if l.failedAt = l.store.Now(); l.failedAt.Sub(l.loggedAt[message]) >= repeatFailureEvery {
		l.logger.Error(message, zap.Error(err))
		l.loggedAt[message] = l.failedAt
	}
}

// reportEnd asks Postgres, because a sweep also succeeds when it leaves the failing work to
// another replica, or to a round that is still running.
func (l *failureLog) reportEnd(ctx context.Context) {
	if l.failedAt.IsZero() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, sharedRoundTimeout)
	defer cancel()
	if caughtUp, err := l.store.CaughtUpTo(ctx, l.failedAt); err == nil && caughtUp { // The next sweep meets any error too.
		l.logger.Info("evaluation works again")
		l.failedAt = time.Time{}
		clear(l.loggedAt)
	}
}
