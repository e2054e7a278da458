package server

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

// An operator has incidents, but no row in the table objects.
func TestAnOperatorsFaultShowsEverywhereAndGoesWithADamagedHistory(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	s := start(t, Options{DatabaseURL: url})
	s.expect("POST /api/v1/logs", passes("north", 3)+"fatal error: concurrent map writes\n", 200)
	s.settle()
	s.elapsed.Store(int64(time.Second))
	s.settle()
	incidents := list[model.Incident](s, "incidents?type=operator-fault&state=open").Items
	if len(incidents) != 1 {
		t.Fatalf("incidents: got %+v", incidents)
	}
	s.expect("GET /", "", 200, "worth a ticket", "the operator itself")
	s.expect("GET /problems/"+incidents[0].Problem.String(), "", 200, "The operator itself")
	s.expect("GET /incidents/"+incidents[0].ID.String(), "", 200, "Operator fault in <a", "concurrent map writes")
	s.expect("GET /metrics", "", 200, `loopwatch_problem_worst_object_info{object="`+incidents[0].Object.Path()+`"`)

	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	if _, err := conn.Exec(t.Context(), `UPDATE ledgers SET ledger = substr(ledger, 1, 40)`); err != nil {
		t.Fatal(err)
	}
	s.elapsed.Store(int64(time.Hour))
	s.settle()
	if open := list[model.Incident](s, "incidents?state=open").Items; len(open) != 0 {
		t.Errorf("nothing could ever end %+v", open)
	}
}
