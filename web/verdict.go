package web

import (
	"cmp"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// The verdict is "cannot tell" after staleAfter without logs, or once evidence has waited for
// lagLimit.
const (
	staleAfter = 10 * time.Minute
	lagLimit   = time.Minute
)

// verdict is the one sentence at the top of the overview.
type verdict struct {
	// Tone is a class of the style sheet.
	Tone, Headline, Basis string
}

// verdictOf says that all is well only if recent logs were understood and evaluated.
func verdictOf(o query.Overview, now time.Time, usage ...query.ClusterUsage) verdict {
	doubt, v := cmp.Or(doubtOf(o, now), fullClusterOf(usage)), verdict{Basis: basisOf(o, now)}
	switch {
	case o.Critical > 0:
		v.Tone, v.Headline = "critical", "Act now: "+format.Plural(o.Critical, "critical problem")
		if o.Warning > 0 {
			v.Headline += " and " + format.Plural(o.Warning, "warning")
		}
		if doubt != "" {
			v.Basis = "There may be more: " + doubt + ". " + v.Basis
		}
	case doubt != "":
		v.Tone, v.Headline = "unknown", "Cannot tell: "+doubt
		if o.Warning > 0 {
			v.Basis = format.Plural(o.Warning, "warning") + " still open. " + v.Basis
		}
	case o.LastArrival == nil:
		v.Tone, v.Headline = "unknown", "No logs yet"
	case o.Warning > 0:
		v.Tone, v.Headline = "warning", format.Plural(o.Warning, "problem")+" worth a ticket, nothing critical"
	case o.Silenced > 0:
		v.Tone, v.Headline = "calm", "Go back to bed: nothing new needs you"
	default:
		v.Tone, v.Headline = "calm", "Go back to bed: nothing in the logs needs you"
	}
	return v
}

// doubtOf returns a reason why a problem could have gone unseen, or "".
func doubtOf(o query.Overview, now time.Time) string {
	olderThan := func(t *time.Time, limit time.Duration) bool { return t != nil && now.Sub(*t) > limit }
	switch {
	case olderThan(o.WaitingSince, lagLimit):
		return "evaluation is " + format.Duration(now.Sub(*o.WaitingSince)) + " behind the logs"
	case o.LastArrival == nil:
		return ""
	case olderThan(o.LastArrival, staleAfter):
		return "logs have stopped arriving"
	case o.Used == 0:
		return "no line has named an object"
	case olderThan(o.QuietSince, staleAfter):
		return "logs from cluster " + o.Quietest + " have stopped arriving"
	case o.Unread != "":
		return "no line from cluster " + o.Unread + " has named an object"
	}
	return ""
}

// fullClusterOf names a cluster whose new objects are being dropped, or returns "".
func fullClusterOf(usage []query.ClusterUsage) string {
	for _, u := range usage {
		if u.Full() {
			return "cluster " + u.Cluster + " is at its limit of " + format.Plural(u.Limit, "object") + ", so new ones go unseen"
		}
	}
	return ""
}

func basisOf(o query.Overview, now time.Time) string {
	if o.LastArrival == nil {
		return "Point Fluent Bit at this server, and objects appear here within seconds."
	}
	basis := format.Plural(o.Lines, "line") + " received, " + format.Count(o.Used) +
		" of them about objects. The latest arrived " + format.Ago(model.At(*o.LastArrival), now) + "."
	if o.Silenced > 0 {
		basis = "Not counted: " + format.Plural(o.Silenced, "open problem") + " muted or marked resolved. " + basis
	}
	return basis
}
