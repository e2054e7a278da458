package web

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

const (
	openShown     = 15
	othersShown   = 5
	harmlessShown = 8
	objectsShown  = 10
)

type overviewPage struct {
	View     view
	Verdict  banner
	Clusters []string
	Named    namedObjects
	// Worst is the worst incident of the first open problem, if there is one.
	Worst *model.Incident
	// Shipper is set until the first record has come.
	Shipper                        *shipper
	Open, Silenced, Retired, Ended problemList
	Harmless                       []query.Harmless
	MoreHarmless                   bool
	Objects                        query.Page[model.ObjectSummary]
}

type problemList struct {
	Rows  []problemRow
	Pager pager
	Kept  string
	Ended bool
	// WholeTrend tells that the rows leave out only what has ended, so each problem's trend is theirs.
	WholeTrend bool
}

type problemRow struct {
	query.MatchedProblem
	Trend sparkline
}

// shipper is the address to send logs to, taken from the request of the browser.
type shipper struct {
	Host, Port string
	TLS        bool
}

// URL is the server's, with no trailing slash.
func (s *shipper) URL() string {
	if s.TLS {
		return "https://" + net.JoinHostPort(s.Host, s.Port)
	}
	return "http://" + net.JoinHostPort(s.Host, s.Port)
}

func shipperFor(r *http.Request) *shipper {
	s := shipper{Host: (&url.URL{Host: r.Host}).Hostname(), Port: "80", TLS: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https"}
	if s.TLS {
		s.Port = "443"
	}
	_, port, _ := net.SplitHostPort(r.Host)
	s.Port = cmp.Or(port, s.Port)
	return &s
}

func (p *Pages) overview(w http.ResponseWriter, r *http.Request) error {
	totals, err := p.store.Overview(r.Context())
	if err != nil {
		return err
	}
	verdict, err := p.store.Verdict(r.Context(), "")
	if err != nil {
		return err
	}
	page, defaultRange := overviewPage{Verdict: bannerOf(verdict, totals, p.now())}, "24h"
	if totals.LastLine < model.At(p.now().Add(-day)) {
		defaultRange = allTime // An old log has been replayed.
	}
	if page.View, err = p.viewOf(r, defaultRange); err != nil {
		return err
	}
	cluster := page.View.Get("cluster")
	switch retired, err := p.isRetired(r.Context(), cluster); {
	case err != nil:
		return err
	case retired:
		page.Verdict = retiredBanner(cluster, verdict, totals)
	case totals.Retired:
		page.Verdict = retiredBanner("", verdict, totals)
	}
	if totals.LastArrival == nil && !totals.Retired && totals.Critical+totals.Warning+totals.Silenced == 0 {
		page.Shipper = shipperFor(r)
	} else if err := p.fillOverview(r.Context(), &page); err != nil {
		return err
	}
	p.render(w, r, http.StatusOK, "overview.html", page)
	return nil
}

func (p *Pages) fillOverview(ctx context.Context, page *overviewPage) (err error) {
	v := page.View
	if page.Clusters, err = p.clusters(ctx, v); err != nil {
		return err
	}
	if page.Named, err = p.namedObjects(ctx, v); err != nil {
		return err
	}
	if page.Open, err = p.problemList(ctx, v, query.Alerting, "open", openShown); err != nil {
		return err
	}
	if page.Worst, err = p.worstOf(ctx, page.Open); err != nil {
		return err
	}
	if page.Silenced, err = p.problemList(ctx, v, query.Silenced, "silenced", othersShown); err != nil {
		return err
	}
	if page.Retired, err = p.problemList(ctx, v, query.Retired, "retired", othersShown); err != nil {
		return err
	}
	if page.Ended, err = p.problemList(ctx, v, query.Ended, "ended", othersShown); err != nil {
		return err
	}
	if page.Harmless, err = p.store.HarmlessConflicts(ctx, v.filterFor(query.IncidentList), harmlessShown+1); err != nil {
		return err
	}
	if page.MoreHarmless = len(page.Harmless) > harmlessShown; page.MoreHarmless {
		page.Harmless = page.Harmless[:harmlessShown]
	}
	page.Objects, err = p.store.Objects(ctx, v.page(query.ObjectList, "objects", objectsShown))
	return err
}

func (p *Pages) worstOf(ctx context.Context, open problemList) (*model.Incident, error) {
	if len(open.Rows) == 0 || open.Pager.First != "" {
		return nil, nil
	}
	incident, err := p.store.Incident(ctx, open.Rows[0].Worst)
	if errors.Is(err, query.ErrNotFound) {
		return nil, nil // It was withdrawn a moment ago.
	}
	return &incident, err
}

// clusters returns the choices for the cluster filter, which always include the current one.
func (p *Pages) clusters(ctx context.Context, v view) ([]string, error) {
	clusters, err := p.store.Clusters(ctx)
	if chosen := v.Get("cluster"); chosen != "" && !slices.Contains(clusters, chosen) {
		clusters = append(clusters, chosen)
	}
	return clusters, err
}

func (p *Pages) problemList(ctx context.Context, v view, state query.AlertState, name string, limit int) (problemList, error) {
	problems, err := p.store.ProblemsByAlertState(ctx, state, v.page(query.ProblemList, name, limit))
	if err != nil {
		return problemList{}, err
	}
	rows, err := p.withTrends(ctx, problems.Items, v.Range.length)
	ended, links := state == query.Ended, v.CountPager(name, problems.Next)
	if ended {
		links = v.Pager(name, problems.Next)
	}
	return problemList{
		Rows: rows, Pager: links, Kept: v.Kept(),
		Ended: ended, WholeTrend: !ended && !v.Without("cluster").Narrowed(),
	}, err
}

// withTrends draws trends over one span: back to the oldest problem's start, within the range.
func (p *Pages) withTrends(ctx context.Context, problems []query.MatchedProblem, within time.Duration) ([]problemRow, error) {
	if len(problems) == 0 {
		return nil, nil
	}
	const unit = query.TrendSteps * time.Minute
	ids, span := make([]model.ID, len(problems)), unit
	for i, problem := range problems {
		ids[i], span = problem.ID, max(span, model.At(p.now()).Sub(problem.FirstSeen))
	}
	span = (min(span, cmp.Or(within, query.MaxTrend), query.MaxTrend) + unit - 1).Truncate(unit)
	trends, err := p.store.Trends(ctx, ids, span)
	rows := make([]problemRow, len(problems))
	for i, problem := range problems {
		rows[i] = problemRow{problem, drawTrend(trends[problem.ID], span)}
	}
	return rows, err
}
