package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
)

// database is a connection to the private Postgres of a server that the benchmark has started.
type database struct{ *pgx.Conn }

func (b *bench) withDatabase(ctx context.Context, use func(daemon, database) error) error {
	return b.withLoopwatch(ctx, func(d daemon) error {
		db, err := d.connect(ctx)
		if err != nil {
			return err
		}
		defer db.Close(ctx)
		return use(d, db)
	})
}

func (d daemon) connect(ctx context.Context) (database, error) {
	text, err := os.ReadFile(filepath.Join(d.dir, "postgres", "postmaster.pid"))
	if err != nil {
		return database{}, err
	}
	var lines [5]string
	copy(lines[:], strings.Split(string(text), "\n"))
	port, socketDir := lines[3], lines[4]
	if socketDir == "" {
		return database{}, fmt.Errorf("postmaster.pid names no socket: %q", text)
	}
	conn, err := pgx.Connect(ctx, fmt.Sprintf("host='%s' port=%s user=loopwatch dbname=postgres sslmode=disable", socketDir, port))
	return database{conn}, err
}

// passes reads what /metrics would show, without the cost of a scrape over many open incidents.
func (db database) passes(ctx context.Context) (total int, err error) {
	err = db.QueryRow(ctx, "SELECT coalesce(sum(reconciles), 0)::bigint FROM counters").Scan(&total)
	return total, err
}

func (db database) inboxIsEmpty(ctx context.Context) (empty bool, err error) {
	err = db.QueryRow(ctx, "SELECT NOT EXISTS (SELECT FROM inbox)").Scan(&empty)
	return empty, err
}

func (db database) walBytes(ctx context.Context) (total uint64, err error) {
	err = db.QueryRow(ctx, "SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint").Scan(&total)
	return total, err
}

// withShardsLocked keeps an empty server from evaluating while send runs.
func (db database) withShardsLocked(ctx context.Context, send func() error) error {
	return pgx.BeginFunc(ctx, db.Conn, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "SELECT FROM shards FOR UPDATE"); err != nil {
			return err
		}
		if err := send(); err != nil {
			return err
		}
		passes, err := db.passes(ctx)
		if passes > 0 {
			return fmt.Errorf("no backlog was built: %d passes were counted while the shards were locked", passes)
		}
		return err
	})
}
