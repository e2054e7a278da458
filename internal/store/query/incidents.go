package query

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
)

// Incidents lists incidents, without their evidence.
func (r *Reader) Incidents(ctx context.Context, q Query) (Page[model.Incident], error) {
	return incidentListing("NULL::json").page(ctx, r, q)
}

// Incident returns one incident with its evidence, or [ErrNotFound]. For an id that
// was merged away it returns the incident that took it over, whose ID differs.
func (r *Reader) Incident(ctx context.Context, id model.ID) (model.Incident, error) {
	incident, err := scanIncident(r.pool.QueryRow(ctx, `
		SELECT body, problem, evidence FROM incidents
		WHERE id IN ($1, (SELECT target FROM incident_redirects WHERE id = $1))
		ORDER BY id = $1 DESC LIMIT 1`, int64(id)))
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNotFound
	}
	if err != nil {
		return model.Incident{}, fmt.Errorf("incident %s: %w", id, err)
	}
	return incident, nil
}

// incidentsByCluster goes by way of problems, which spares every incident an index.
var incidentsByCluster = clusterRows{
	sizes:     `SELECT cluster, incidents FROM problems`,
	exact:     true,
	condition: `problem = ANY (ARRAY(SELECT id FROM problems WHERE cluster = $1))`,
}

func harmOrders() map[Order][]string {
	return map[Order][]string{ByRank: {"harm", "count"}, Newest: {"first_seen"}, BySeverity: {"harm", "first_seen"}}
}

// incidentListing describes the list of incidents. Its argument is the SQL expression for their
// evidence.
func incidentListing(evidence string) listing[model.Incident] {
	return listing[model.Incident]{
		table:   IncidentList,
		columns: "body, problem, " + evidence,
		ranks:   harmOrders(),
		exact:   exactNameFirst,
		where:   func(c *conditions, f Filter) { c.filter(IncidentList, f) },
		scan:    scanIncident,
		indexed: true, byCluster: &incidentsByCluster,
	}
}

func scanIncident(row pgx.Row, keys ...any) (model.Incident, error) {
	var (
		incident model.Incident
		problem  model.ID
		evidence []model.Evidence
	)
	err := row.Scan(append([]any{&incident, &problem, &evidence}, keys...)...)
	incident.Problem, incident.Evidence = problem, evidence
	return incident, err
}
