package query

import (
	"context"
	"fmt"

	"github.com/loopwatch/loopwatch/internal/model"
)

// AlertState tells whether a problem that has been above info alerts now.
type AlertState int

// Each such problem is in exactly one state.
const (
	Alerting AlertState = iota
	// Silenced problems are still above info, but are muted or marked resolved.
	Silenced
	Ended
)

// A problem alerts if it is harmfulNow and not silencedAt the present time. The overview, its lists
// and the metrics all use these two conditions on a row of problems.
const harmfulNow = "current_severity >= 2" // model.SeverityWarning

// silencedAt is true while a problem is muted or marked resolved, or its cluster is retired. now is an SQL expression.
func silencedAt(now string) string {
	return "(triage = 'resolved' OR triage = 'muted' AND muted_until > " + now + " OR " + clusterRetired + ")"
}

// ProblemsByAlertState lists the problems in one state. The filter since applies only to ended
// ones, so that a time range never hides an open problem. A search for text also looks in each
// problem's incidents.
func (r *Reader) ProblemsByAlertState(ctx context.Context, state AlertState, q Query) (Page[model.Problem], error) {
	now := model.At(r.now())
	where := func(c *conditions, f Filter) {
		switch state {
		case Alerting:
			f = f.Without(sinceFilter)
			c.require(harmfulNow + " AND NOT " + silencedAt(c.bind(int64(now))))
		case Silenced:
			f = f.Without(sinceFilter)
			c.require(harmfulNow + " AND " + silencedAt(c.bind(int64(now))))
		case Ended:
			c.require("NOT " + harmfulNow + " AND severity >= 2")
		}
		if text := f.Only(searchFilter); text.Narrowed() {
			// The OFFSET keeps the search to this problem's incidents, up to the first match.
			c.require(fmt.Sprintf("%s OR EXISTS (SELECT FROM incidents WHERE problem = problems.id AND %s OFFSET 0)",
				c.nested().filter(ProblemList, text), c.nested().filter(IncidentList, text)))
		}
		filterProblems(c, f.Without(searchFilter))
	}
	return r.listProblems(ctx, q, now, where)
}
