package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const oldestPostgres = 13

// checkRequirements names what a migration would otherwise fail on, in less helpful words.
func (s *Store) checkRequirements(ctx context.Context) error {
	var major int
	var user, database, schema string
	var mayCreate bool
	if err := s.pool.QueryRow(ctx, `
		SELECT current_setting('server_version_num')::int / 10000, current_user, current_database(),
			coalesce(current_schema(), ''), coalesce(has_schema_privilege(current_schema(), 'CREATE'), false)`,
	).Scan(&major, &user, &database, &schema, &mayCreate); err != nil {
		return fmt.Errorf("read the user's rights: %w", err)
	}
	if major < oldestPostgres {
		return fmt.Errorf("the database runs Postgres %d: loopwatch needs %d or later", major, oldestPostgres)
	}
	if mayCreate {
		return nil
	}
	cause := fmt.Sprintf("lacks CREATE on the schema %q, which Postgres 15 and later do not grant by default", schema)
	if schema == "" {
		cause = "has no schema in its search_path that exists and that it may use"
	}
	return fmt.Errorf("the user %q %s. As the owner of the database %q, run: GRANT USAGE, CREATE ON SCHEMA %s TO %s",
		user, cause, database, pgx.Identifier{cmp.Or(schema, "public")}.Sanitize(), pgx.Identifier{user}.Sanitize())
}

// explainOwnership adds the likely cause to a missing privilege, once the schema's are known to be there.
func explainOwnership(err error) error {
	const insufficientPrivilege = "42501"
	if answer, is := errors.AsType[*pgconn.PgError](err); is && answer.Code == insufficientPrivilege {
		return fmt.Errorf("%w; the user must own loopwatch's tables: connect as the one that created or restored them", err)
	}
	return err
}
