package compat

import (
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

// v0.1.0 gave the loop on "looping" another cause. No line arrives here, not even the inbox's.
func TestAMuteFollowsItsIncidentOnUpgrade(t *testing.T) {
	t.Parallel()
	dir := filepath.Join("testdata", "v0.1.0")
	url, now := restore(t, dir), readSequel(t, dir).DumpedAt
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `DELETE FROM inbox`)
	must(t, err)
	rows, _ := conn.Query(t.Context(), `
		UPDATE problems SET triage = 'muted', triage_reason = 'known', triage_at = $1::bigint, muted_until = $1::bigint + 3600e9::bigint
		WHERE current_severity > 1 RETURNING id`, now.UnixNano())
	muted, err := pgx.CollectRows(rows, pgx.RowTo[model.ID])
	must(t, err)

	d := open(t, url, now)
	must(t, d.Settle(t.Context()))
	moved := 0
	for _, id := range muted {
		problem, err := d.Problem(t.Context(), id)
		if err != nil || problem.Triage.State != model.TriageMuted || problem.Triage.Reason != "known" {
			t.Errorf("%s leads to %+v, %v", id, problem.Problem, err)
		}
		if problem.ID != id {
			moved++
		}
	}
	alerting, err := d.ProblemsByAlertState(t.Context(), query.Alerting, query.Query{})
	if err != nil || len(alerting.Items) > 0 || moved == 0 {
		t.Errorf("%d problems moved, and these alert: %+v, %v", moved, alerting.Items, err)
	}
}
