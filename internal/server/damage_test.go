package server

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

// exec leaves its connection open until the test ends, and with it any transaction that sql begins.
func (s *service) exec(sql string) {
	s.t.Helper()
	conn, err := pgx.Connect(s.t.Context(), s.options.DatabaseURL)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	if _, err := conn.Exec(s.t.Context(), sql); err != nil {
		s.t.Fatal(err)
	}
}

func TestADatabaseThatAnswersIsNotCalledAway(t *testing.T) {
	t.Parallel()
	const damaged = "the stored data is damaged"
	for name, test := range map[string]struct {
		sql, list string
		status    int
		says      string
	}{
		"history":    {`UPDATE ledgers SET ledger = substr(ledger, 1, 40)`, "objects", 500, damaged},
		"no history": {`DELETE FROM ledgers`, "objects", 500, damaged},
		"version":    {`UPDATE ledgers SET ledger = set_byte(ledger, 0, 99)`, "objects", 500, damaged},
		"segment":    {`UPDATE segments SET segment = substr(segment, 1, 40)`, "objects", 500, damaged},
		"checkpoint": {`DELETE FROM segments; UPDATE ledgers SET ledger = overlay(ledger PLACING '\xffff' FROM position('Objects' IN ledger) - 2)`, "objects", 500, damaged},
		"incident":   {`UPDATE incidents SET body = '[]'`, "incidents", 500, damaged},
		"table":      {`DROP TABLE incident_redirects`, "incidents", 503, "the database refused"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, Options{DatabaseURL: pgtest.URL(t)})
			s.expect("POST /api/v1/logs", passes("north", 1200), 200)
			s.settle()
			path := "/" + test.list + "/" + list[struct{ ID string }](s, test.list).Items[0].ID
			// Keeps out the worker, which would set the damaged history aside.
			s.exec(`BEGIN; SELECT FROM shards ORDER BY shard FOR UPDATE`)
			s.exec(test.sql)
			s.expect("GET "+path, "", test.status, test.says)
			s.expect("GET /api/v1"+path, "", test.status, test.says)
		})
	}
}

func TestEvidenceThatIsSetAsideShowsInTheMetrics(t *testing.T) {
	t.Parallel()
	s := start(t, Options{DatabaseURL: pgtest.URL(t)})
	s.exec(`ALTER TABLE objects ADD CONSTRAINT picky CHECK (name <> 'north')`)
	s.expect("POST /api/v1/logs?cluster=east", passes("north", 2)+passes("south", 2), 200)
	s.settle()
	s.expect("GET /metrics", "", 200, `loopwatch_set_aside_rows{cluster="east",kind="batch"} 1`+"\n",
		fmt.Sprintf(`loopwatch_last_set_aside_timestamp_seconds{cluster="east",kind="batch"} %g`, float64(noon().Unix())))

	s.exec(`DELETE FROM set_aside`)
	if text := s.expect("GET /metrics", "", 200); strings.Contains(text, "loopwatch_last_set_aside_timestamp_seconds{") {
		t.Error("deleted rows would still alert")
	}
}
