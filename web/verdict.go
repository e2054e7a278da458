package web

import (
	"strings"
	"time"

	"github.com/loopwatch/loopwatch/internal/detect/verdict"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

// banner is the verdict as the top of the overview shows it.
type banner struct {
	// Tone is a class of the style sheet.
	Tone, Headline, Basis string
	Unseen                []string
	// Silent tells that a cluster or a collector has stopped sending, or has sent nothing of use.
	Silent bool
	// Retired tells that the verdict is on retired clusters.
	Retired bool
}

func bannerOf(v verdict.Verdict, o query.Overview, now time.Time) banner {
	b := banner{Tone: string(v.State), Headline: strings.TrimSuffix(v.Summary, "."), Basis: basisOf(o, now), Unseen: v.Notes()}
	b.Silent = o.Uncollected != "" || o.Unread != "" || o.QuietSince != nil && now.Sub(*o.QuietSince) > query.StaleAfter
	if v.State == verdict.OK {
		b.Tone = "calm"
	}
	return b
}

// retiredBanner is for a view of retired clusters alone. It still tells the verdict on any others.
func retiredBanner(cluster string, others verdict.Verdict, o query.Overview) banner {
	v := verdict.OfRetired(cluster)
	b := banner{Tone: string(v.State), Headline: strings.TrimSuffix(v.Summary, "."), Basis: "A retired cluster raises no alert until it sends again.", Retired: true}
	if !o.Retired && others.State != verdict.OK {
		b.Unseen = []string{"In the other clusters: " + others.Summary}
	}
	return b
}

func basisOf(o query.Overview, now time.Time) string {
	if o.LastArrival == nil {
		return "Send some in one of these ways, and objects appear here within seconds."
	}
	basis := format.Plural(o.Lines, "line") + " received, " + format.Count(o.Used) +
		" of them about objects. The latest arrived " + format.Ago(model.At(*o.LastArrival), now) + "."
	if o.LastLogged != nil && o.LastArrival.Sub(*o.LastLogged) > query.StaleAfter {
		basis += " The latest from a log arrived " + format.Ago(model.At(*o.LastLogged), now) + "."
	}
	if o.Silenced > 0 {
		basis = "Not counted: " + format.Plural(o.Silenced, "open problem") + " muted or marked resolved. " + basis
	}
	return basis
}
