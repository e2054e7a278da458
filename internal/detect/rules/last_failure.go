package rules

import (
	"time"

	"github.com/loopwatch/loopwatch/internal/kube/condition"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// failureStands bounds the doubt about an object that is never heard of again. Logs seldom
	// show a deletion.
	failureStands = 24 * time.Hour
	// retryFailsWithin is how long a retry that logs no end is given to fail like those before it.
	retryFailsWithin = 30 * time.Second
)

// loggedFailure returns the latest failed pass that nothing has shown to be over, or nil.
func (o *Object) loggedFailure(lookup ClusterLookup) (latest *model.LastFailure) {
	for _, c := range o.Controllers {
		failing, found := c.Failing()
		// Where clean passes log no end, a retry that logs no failure is one of them.
		retried := failing.Retry != 0 && !c.Outcomes.LogsEnds
		if !found || c.ignored || retried && failing.Passes == 1 || o.isWellSince(failing.At) || o.ignoresFailure(c.ID, failing.Error) {
			continue
		}
		conduct := lookup.Conduct(c.Workload)
		if c.FailedLoosely && !conduct.IsOperator {
			continue
		}
		limits, until := &c.thresholds.ErrorLoop, failing.At.Add(failureStands)
		if retried {
			until = min(until, failing.Retry.Add(retryFailsWithin))
		} else if !c.Outcomes.LogsCleanPasses && !conduct.LogsOutcomes {
			// This operator logs only failures, and a retry that failed would have been logged by then.
			until = failing.At.Add(limits.Gap)
		}
		if latest == nil || until > latest.Until {
			latest = &model.LastFailure{At: failing.At, Until: until, Error: failing.Error, Passes: failing.Passes, TooFew: failing.Passes < limits.Passes}
		}
	}
	return latest
}

// isWellSince reports whether status says that all is well, and was written after a failure.
func (o *Object) isWellSince(failed model.Time) bool {
	return o.Snapshot != nil && o.SnapshotAt > failed &&
		(condition.RecoveredAfter(o.Snapshot, failed) || condition.AllIsWell(o.Snapshot) && o.WrittenSinceFailure > failed)
}
