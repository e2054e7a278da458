package store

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
}

// Problems lists the problems that have an incident.
func (s *Store) Problems(ctx context.Context, q Query) (Page[model.Problem], error) {
	return listing[model.Problem]{
		table: "problems",
		columns: `id, cluster, type, cause, severity, current_severity,
			coalesce(operator, ''), coalesce(operator_namespace, ''), coalesce(controller, ''), coalesce(site, ''),
			objects, incidents, count, first_seen, last_seen, worst, summary, advice`,
		rank:  []string{"harm", "count"},
		where: filterProblems,
		scan:  scanListedProblem,
	}.page(ctx, s, q)
}

// Problem returns one problem, or [ErrNotFound].
func (s *Store) Problem(ctx context.Context, id model.ID) (ProblemDetail, error) {
	q := Query{Filter: Filter{Problem: &id}, Ranked: true, Limit: worstIncidentsShown}
	problems, err := s.Problems(ctx, q)
	if err != nil {
		return ProblemDetail{}, err
	}
	if len(problems.Items) == 0 {
		return ProblemDetail{}, fmt.Errorf("problem %s: %w", id, ErrNotFound)
	}
	worst, err := incidentListing("evidence").page(ctx, s, q)
	return ProblemDetail{Problem: problems.Items[0], WorstIncidents: worst.Items}, err
}

func filterProblems(c *conditions, f Filter) {
	c.require("incidents > 0")
	c.common(f, "site, summary")
	c.diagnosis(f)
	c.equalID("id", f.Problem)
	c.withIncident("problem", Filter{Namespace: f.Namespace, Name: f.Name, Kind: f.Kind, Object: f.Object})
}

func scanListedProblem(row pgx.Row, keys ...any) (model.Problem, error) {
	p := model.Problem{State: model.StateOpen}
	err := row.Scan(append([]any{
		&p.ID, &p.Cluster, &p.Type, &p.Cause, &p.Severity, &p.CurrentSeverity,
		&p.Operator, &p.OperatorNamespace, &p.Controller, &p.Site,
		&p.Objects, &p.Incidents, &p.Count, &p.FirstSeen, &p.LastSeen, &p.Worst, &p.Summary, &p.Advice,
	}, keys...)...)
	if p.CurrentSeverity == model.SeverityNone {
		p.State = model.StateResolved
	}
	return p, err
}
