package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
)

// ReplicaTimeout is how long a replica that has not checked in is still taken to run.
const ReplicaTimeout = time.Minute

// Replica is a running server, with the digest of its configuration.
type Replica struct {
	Name   string
	Digest model.ID
}

// CheckIn records that a replica runs, and names those that run with another configuration.
// outdated tells that one of those has checked in since this replica's last call.
func (s *Store) CheckIn(ctx context.Context, self Replica) (differing []string, outdated bool, err error) {
	err = s.transact(ctx, func(tx pgx.Tx) error {
		batch := &pgx.Batch{}
		batch.Queue(`SELECT `+idleTimeout+`, pg_advisory_xact_lock($1)`, replicasLock)
		batch.Queue(`SELECT NOT EXISTS (SELECT FROM replicas WHERE name = $1 AND NOT outdated)`, self.Name).
			QueryRow(func(row pgx.Row) error { return row.Scan(&outdated) })
		batch.Queue(`DELETE FROM replicas WHERE name = $1 OR seen < $2`, self.Name, s.now().Add(-ReplicaTimeout))
		batch.Queue(`INSERT INTO replicas (name, digest, outdated, seen) VALUES ($1, $2, false, $3)`, self.Name, int64(self.Digest), s.now())
		batch.Queue(`
			WITH others AS (UPDATE replicas SET outdated = true WHERE digest <> $1 RETURNING name)
			SELECT array_agg(name ORDER BY name) FROM others`, int64(self.Digest)).
			QueryRow(func(row pgx.Row) error { return row.Scan(&differing) })
		return tx.SendBatch(ctx, batch).Close()
	})
	if err != nil {
		return nil, false, fmt.Errorf("compare the replicas' configurations: %w", err)
	}
	return differing, outdated, nil
}

// CheckOut records that a replica has stopped.
func (s *Store) CheckOut(ctx context.Context, self Replica) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM replicas WHERE name = $1`, self.Name)
	return err
}

// ControllerNames lists the controllers that have been counted, in any cluster.
func (s *Store) ControllerNames(ctx context.Context) ([]string, error) {
	const most = 100_000
	rows, _ := s.pool.Query(ctx, `SELECT DISTINCT controller FROM counters LIMIT $1`, most)
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("list the controllers: %w", err)
	}
	return names, nil
}
