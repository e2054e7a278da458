package store

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/loopwatch/loopwatch/migrations"
)

// migrate applies each missing migration in a transaction of its own. The lock is the
// transaction's too, so replicas may start together, and through a pooler.
func (s *Store) migrate(ctx context.Context) error {
	files, err := fs.Glob(migrations.Files, "*.sql")
	if err != nil {
		return fmt.Errorf("list migrations: %w", err)
	}
	s.schema = len(files)
	if err := s.reach(ctx); err != nil {
		return err
	}
	if err := s.checkRequirements(ctx); err != nil {
		return err
	}
	for current := false; !current; {
		err := s.transact(ctx, func(tx pgx.Tx) error {
			version, err := lockSchema(ctx, tx)
			switch {
			case err != nil:
				return err
			case version > len(files):
				return s.newerSchema(version)
			case version == len(files):
				current = true
				return nil
			}
			// The logger drops a message that comes many times a second, so each has its own.
			s.logger.Info(fmt.Sprintf("migrating the database, %d of %d", version+1, len(files)), zap.String("migration", files[version]))
			return applyMigration(ctx, tx, files[version], version+1)
		})
		if err != nil {
			return fmt.Errorf("prepare the database: %w", explainOwnership(err))
		}
	}
	return nil
}

func (s *Store) newerSchema(version int) error {
	return fmt.Errorf("the database has schema version %d, and this program knows only up to %d: run a newer loopwatch", version, s.schema)
}

func lockSchema(ctx context.Context, tx pgx.Tx) (version int, err error) {
	if _, err := tx.Exec(ctx, `SELECT `+idleTimeout+`, pg_advisory_xact_lock($1)`, migrationLock); err != nil {
		return 0, fmt.Errorf("lock the schema: %w", err)
	}
	if _, err := tx.Exec(ctx, `
		CREATE TABLE IF NOT EXISTS schema_versions (
			version integer PRIMARY KEY,
			applied timestamptz NOT NULL DEFAULT now()
		)`); err != nil {
		return 0, fmt.Errorf("create schema_versions: %w", err)
	}
	if err := tx.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM schema_versions`).Scan(&version); err != nil {
		return 0, fmt.Errorf("read the schema's version: %w", err)
	}
	return version, nil
}

func applyMigration(ctx context.Context, tx pgx.Tx, file string, version int) error {
	statements, err := migrations.Files.ReadFile(file)
	if err == nil {
		_, err = tx.Exec(ctx, string(statements))
	}
	if err == nil {
		_, err = tx.Exec(ctx, `INSERT INTO schema_versions (version) VALUES ($1)`, version)
	}
	if err != nil {
		return fmt.Errorf("apply %s: %w", file, err)
	}
	return nil
}
