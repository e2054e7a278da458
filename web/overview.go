package web

import (
	"net/http"
	"time"

	"github.com/loopwatch/loopwatch/internal/format"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store"
)

const (
	incidentsShown = 25
	objectsShown   = 10
	problemsShown  = 10
	// staleAfter is how long without logs before calm can no longer be claimed.
	staleAfter = 10 * time.Minute
)

type overviewPage struct {
	Verdict verdict
	// Empty is set until the first record has come.
	Empty     bool
	Incidents store.Page[model.Incident]
	// Harmless holds the problems that never rose above info, in place of their incidents.
	Harmless store.Page[model.Problem]
	Objects  store.Page[model.ObjectSummary]
}

func (p *Pages) overview(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	worst := func(limit int, severities ...model.Severity) store.Query {
		return store.Query{Filter: store.Filter{Severities: severities}, Ranked: true, Limit: limit}
	}
	totals, err := p.reader.Overview(ctx)
	if err != nil {
		return err
	}
	page := overviewPage{Verdict: judge(totals, p.now()), Empty: totals.LastArrival == nil}
	if page.Incidents, err = p.reader.Incidents(ctx, worst(incidentsShown, model.SeverityWarning, model.SeverityCritical)); err != nil {
		return err
	}
	if page.Harmless, err = p.reader.Problems(ctx, worst(problemsShown, model.SeverityInfo)); err != nil {
		return err
	}
	if page.Objects, err = p.reader.Objects(ctx, worst(objectsShown)); err != nil {
		return err
	}
	p.render(w, http.StatusOK, "overview.html", page)
	return nil
}

// verdict is the one sentence at the top of the overview.
type verdict struct {
	// Tone is a class of the style sheet.
	Tone, Headline, Basis string
}

// judge claims calm only where there are recent logs that were understood.
func judge(o store.Overview, now time.Time) verdict {
	basis := "Point Fluent Bit at this server, and objects appear here within seconds."
	if o.LastArrival != nil {
		basis = format.Plural(o.Lines, "line") + " received, " + format.Count(o.Used) +
			" of them about objects. The latest arrived " + format.Ago(model.At(*o.LastArrival), now) + "."
	}
	switch {
	case o.Critical > 0:
		headline := "Act now: " + format.Plural(o.Critical, "critical problem")
		if o.Warning > 0 {
			headline += " and " + format.Plural(o.Warning, "warning")
		}
		return verdict{"critical", headline, basis}
	case o.Warning > 0:
		return verdict{"warning", format.Plural(o.Warning, "problem") + " worth a ticket, nothing critical", basis}
	case o.LastArrival == nil:
		return verdict{"unknown", "No logs yet", basis}
	case o.Used == 0:
		return verdict{"unknown", "Cannot tell: no line has named an object", basis}
	case now.Sub(*o.LastArrival) > staleAfter:
		return verdict{"unknown", "Cannot tell: logs have stopped arriving", basis}
	default:
		return verdict{"calm", "Nothing in the logs needs attention now", basis}
	}
}
