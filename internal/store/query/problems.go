package query

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
)

// worstIncidentsShown is how many incidents come with a problem.
const worstIncidentsShown = 10

// ProblemDetail is a problem with its worst incidents, worst first, and their evidence.
type ProblemDetail struct {
	model.Problem
	WorstIncidents []model.Incident `json:"worst_incidents"`
	// History has the changes of its triage, latest first.
	History []TriageChange `json:"history"`
	// ClusterRetired tells that it does not alert, because its cluster is retired.
	ClusterRetired bool `json:"cluster_retired"`
}

const problemColumns = `id, cluster, type, cause, severity, current_severity,
	coalesce(operator, ''), coalesce(operator_namespace, ''), coalesce(controller, ''), coalesce(site, ''),
	objects, incidents, count, first_seen, last_seen, worst, summary, advice,
	images, triage, triage_reason, triage_by, triage_at, muted_until`

// listed is true of a problem that had incidents when it was last summed up. Its count of incidents
// runs ahead of that.
const listed = "severity > 0"

// maxMoves is how many changes of cause a link to a problem is followed through.
const maxMoves = 8

// Problems lists the problems that have a matching incident, each summed up from its matches.
func (r *Reader) Problems(ctx context.Context, q Query) (Page[model.Problem], error) {
	now := model.At(r.now())
	if q.needsIncidents(ProblemList) {
		matches, err := r.listMatches(ctx, matchListing(now, "true"), q)
		return problemsOf(matches), err
	}
	page, err := listing[model.Problem]{
		table: ProblemList, columns: problemColumns, where: filterProblems, indexed: true,
		ranks: harmOrders(),
		scan:  func(row pgx.Row, keys ...any) (model.Problem, error) { return scanProblem(row, now, keys...) },
	}.page(ctx, r, q)
	if err != nil {
		return page, err
	}
	return page, addImages(ctx, r.pool, page.Items)
}

// Problem returns one problem, or [ErrNotFound]. For one whose incidents have all moved
// to another, it returns that one, whose ID differs.
func (r *Reader) Problem(ctx context.Context, id model.ID) (ProblemDetail, error) {
	var current int64
	if err := r.pool.QueryRow(ctx, `
		WITH RECURSIVE trail AS (
			SELECT id, severity, moved_to, 0 AS moves FROM problems WHERE id = $1
			UNION ALL
			SELECT p.id, p.severity, p.moved_to, t.moves + 1 FROM trail t JOIN problems p ON p.id = t.moved_to
			WHERE NOT t.`+listed+` AND t.moves < $2)
		SELECT coalesce(max(id), $1) FROM trail WHERE `+listed, int64(id), maxMoves).Scan(&current); err != nil {
		return ProblemDetail{}, fmt.Errorf("problem %s: %w", id, err)
	}
	q := Query{Filter: ForProblem(model.ID(current)), Order: ByRank, Limit: worstIncidentsShown}
	problems, err := r.Problems(ctx, q)
	if err != nil {
		return ProblemDetail{}, err
	}
	if len(problems.Items) == 0 {
		return ProblemDetail{}, fmt.Errorf("problem %s: %w", id, ErrNotFound)
	}
	worst, err := incidentListing("evidence").page(ctx, r, q)
	if err != nil {
		return ProblemDetail{}, err
	}
	detail := ProblemDetail{Problem: problems.Items[0], WorstIncidents: worst.Items}
	err = r.addTriage(ctx, &detail)
	return detail, err
}

func filterProblems(c *conditions, f Filter) {
	c.require(listed)
	c.filter(ProblemList, f)
}

func scanProblem(row pgx.Row, now model.Time, keys ...any) (model.Problem, error) {
	p := model.Problem{State: model.StateOpen}
	err := row.Scan(append([]any{
		&p.ID, &p.Cluster, &p.Type, &p.Cause, &p.Severity, &p.CurrentSeverity,
		&p.Operator, &p.OperatorNamespace, &p.Controller, &p.Site,
		&p.Objects, &p.Incidents, &p.Count, &p.FirstSeen, &p.LastSeen, &p.Worst, &p.Summary, &p.Advice,
		&p.Images, &p.Triage.State, &p.Triage.Reason, &p.Triage.By, &p.Triage.At, &p.Triage.Until,
	}, keys...)...)
	if p.CurrentSeverity == model.SeverityNone {
		p.State = model.StateResolved
	}
	if p.Triage.State == model.TriageMuted && p.Triage.Until <= now {
		p.Triage.State, p.Triage.Expired = model.TriageAcknowledged, true
	}
	return p, err
}
