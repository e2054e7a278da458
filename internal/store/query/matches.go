package query

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/loopwatch/loopwatch/internal/model"
)

// MatchedProblem is a problem whose state, summary and numbers are those of its matching incidents.
type MatchedProblem struct {
	model.Problem
	// AllObjects counts its objects, whether they match or not.
	AllObjects int64
	// Recovered and Silent count the matches that ended so.
	Recovered, Silent int64
	// EndedAt is when the last of them ended.
	EndedAt model.Time
	// whole is the problem as it is stored. What is said of its images must rest on all its incidents.
	whole model.Problem
}

// matchColumns follow problemColumns. No name is also a column of problems.
const matchColumns = `match_severity, match_current, match_objects, match_incidents, match_count, match_first, match_last,
	match_worst, match_recovered, match_silent, match_ended,
	(SELECT ARRAY[body ->> 'summary', body ->> 'advice'] FROM incidents WHERE id = match_worst)`

// matchesOf joins each problem with the sums of its incidents that pass a filter and a condition.
func matchesOf(c *conditions, f Filter, condition string) string {
	where, exact := c.nested().filter(IncidentList, f), "false"
	where.require(condition)
	if f.Get(searchFilter) != "" {
		exact = c.exactName(f)
	}
	return fmt.Sprintf(`problems JOIN (
		SELECT problem AS id, max(severity) AS match_severity, max(current_severity) AS match_current, max(harm) AS match_harm,
			count(DISTINCT object) AS match_objects, count(*) AS match_incidents, sum(count)::bigint AS match_count,
			min(first_seen) AS match_first, max(last_seen) AS match_last, max(greatest(ended_at, last_seen)) AS match_ended,
			count(*) FILTER (WHERE ending = 'recovered') AS match_recovered, count(*) FILTER (WHERE ending = 'silent') AS match_silent,
			max(%[1]s::int) AS match_exact, -(max(ARRAY[%[1]s::int, harm, count, -id]))[4] AS match_worst
		FROM incidents WHERE %[2]s GROUP BY problem
	) AS matches USING (id)`, exact, where)
}

// matchListing describes the problems with an incident that passes the filter and a condition.
func matchListing(now model.Time, ofIncident string) listing[MatchedProblem] {
	return listing[MatchedProblem]{
		table: ProblemList, columns: problemColumns + ", " + matchColumns,
		from:  func(c *conditions, f Filter) string { return matchesOf(c, f, ofIncident) },
		where: func(c *conditions, _ Filter) { c.require(listed) },
		// first_seen is the whole problem's, since that of its matches moves as incidents end.
		ranks: map[Order][]string{ByRank: {"match_harm", "match_count"}, Newest: {"match_first"}, BySeverity: {"match_harm", "first_seen"}},
		exact: func(*conditions, Filter) string { return "match_exact" },
		scan:  func(row pgx.Row, keys ...any) (MatchedProblem, error) { return scanMatch(row, now, keys...) },
	}
}

func scanMatch(row pgx.Row, now model.Time, keys ...any) (MatchedProblem, error) {
	var m MatchedProblem
	var texts [2]pgtype.Text
	p, err := scanProblem(row, now, append([]any{
		&m.Severity, &m.CurrentSeverity, &m.Objects, &m.Incidents, &m.Count, &m.FirstSeen, &m.LastSeen,
		&m.Worst, &m.Recovered, &m.Silent, &m.EndedAt, &texts,
	}, keys...)...)
	m.whole = p
	m.AllObjects = max(p.Objects, m.Objects) // The problem's own totals may be a moment behind.
	p.Severity, p.CurrentSeverity, p.State = m.Severity, m.CurrentSeverity, model.StateOpen
	if p.CurrentSeverity == model.SeverityNone {
		p.State = model.StateResolved
	}
	p.Objects, p.Incidents, p.Count, p.FirstSeen, p.LastSeen = m.Objects, m.Incidents, m.Count, m.FirstSeen, m.LastSeen
	p.Worst, p.Summary, p.Advice = m.Worst, texts[0].String, texts[1].String
	m.Problem = p
	return m, err
}

func (r *Reader) listMatches(ctx context.Context, l listing[MatchedProblem], q Query) (Page[MatchedProblem], error) {
	page, err := l.page(ctx, r, q)
	if err != nil {
		return page, err
	}
	problems := make([]model.Problem, len(page.Items))
	for i, match := range page.Items {
		problems[i] = match.whole
	}
	err = addImages(ctx, r.pool, problems)
	for i, whole := range problems {
		match := &page.Items[i]
		match.Images, match.FirstSeenIn, match.GoneSince = whole.Images, whole.FirstSeenIn, whole.GoneSince
	}
	return page, err
}

func problemsOf(matches Page[MatchedProblem]) Page[model.Problem] {
	page := Page[model.Problem]{Items: make([]model.Problem, len(matches.Items)), Next: matches.Next, Total: matches.Total}
	for i, match := range matches.Items {
		page.Items[i] = match.Problem
	}
	return page
}
