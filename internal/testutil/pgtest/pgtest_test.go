package pgtest_test

import (
	"os"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/testutil/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Run(m)) }

func TestParallelTestsGetDatabasesOfTheirOwn(t *testing.T) {
	for _, name := range []string{"first", "second", "third"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conn, err := pgx.Connect(t.Context(), pgtest.URL(t))
			if err != nil {
				t.Fatal(err)
			}
			// The connection stays open, which must not keep the database from being dropped.
			if _, err := conn.Exec(t.Context(), "CREATE TABLE only_once (n int)"); err != nil {
				t.Fatal(err)
			}
		})
	}
}
