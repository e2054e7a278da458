package query

import (
	"context"

	"github.com/loopwatch/loopwatch/internal/model"
)

// AlertState tells whether a problem that has been above info alerts now.
type AlertState int

// A problem is Alerting, Silenced or Retired while an incident is above info, and Ended for those
// that no longer are. So it can be both open and Ended.
const (
	Alerting AlertState = iota
	// Silenced problems are still above info, but are muted or marked resolved.
	Silenced
	// Retired problems were above info when their cluster was last heard from.
	Retired
	Ended
)

// A problem alerts if it is harmfulNow and not silencedAt the present time. The overview, its lists
// and the metrics all use these two conditions on a row of problems.
const harmfulNow = "current_severity >= 2" // model.SeverityWarning

// silencedAt is true while a problem is muted or marked resolved, or its cluster is retired. now is an SQL expression.
func silencedAt(now string) string {
	return "(triage = 'resolved' OR triage = 'muted' AND muted_until > " + now + " OR " + clusterRetired + ")"
}

// ProblemsByAlertState lists the problems that have a matching incident in one state, each summed up
// from those incidents.
func (r *Reader) ProblemsByAlertState(ctx context.Context, state AlertState, q Query) (Page[MatchedProblem], error) {
	now := model.At(r.now())
	if state == Ended {
		ended := matchListing(now, "NOT "+harmfulNow+" AND severity >= 2")
		ended.ranks[ByRank] = []string{"match_severity", "first_seen"}
		ended.ranks[BySeverity] = ended.ranks[ByRank]
		return r.listMatches(ctx, ended, q)
	}
	open := matchListing(now, harmfulNow)
	open.where = func(c *conditions, _ Filter) {
		c.require(listed + " AND " + silencedAt(c.bind(int64(now))) + " = " + c.bind(state != Alerting))
		c.require("(" + clusterRetired + ") = " + c.bind(state == Retired))
	}
	return r.listMatches(ctx, open, q)
}
