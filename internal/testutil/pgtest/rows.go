package pgtest

import (
	"testing"

	"github.com/jackc/pgx/v5"
)

// RowsRead runs work, and returns how many rows of a table it has read in a transaction. Unlike a
// time, that is the same on every run.
func RowsRead(t testing.TB, tx pgx.Tx, table string, work func()) int64 {
	t.Helper()
	read := func() (rows int64) {
		t.Helper()
		if err := tx.QueryRow(t.Context(), `
			SELECT pg_stat_get_xact_tuples_returned($1::regclass) + sum(pg_stat_get_xact_tuples_returned(indexrelid))::bigint
			FROM pg_index WHERE indrelid = $1::regclass`, table).Scan(&rows); err != nil {
			t.Fatalf("pgtest: %v", err)
		}
		return rows
	}
	before := read()
	work()
	return read() - before
}
