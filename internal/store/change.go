package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

// ErrUnconfirmed marks a change that was sent to the database and got no answer, so that it may or
// may not have been saved.
var ErrUnconfirmed = errors.New("the change was not confirmed")

// change runs a statement that a person waits for, and returns how many rows it affected.
func (s *Store) change(ctx context.Context, sql string, args ...any) (rows int64, err error) {
	sent := false
	err = s.health.guard(ctx, func(ctx context.Context) error {
		tag, err := s.pool.Exec(ctx, sql, args...)
		rows, sent = tag.RowsAffected(), !pgconn.SafeToRetry(err)
		return err
	})
	if err != nil && sent {
		err = unconfirmed(err)
	}
	return rows, err
}

// unconfirmed marks an error, unless it is the database's own refusal.
func unconfirmed(err error) error {
	if refusal := (*pgconn.PgError)(nil); errors.As(err, &refusal) && refusal.SeverityUnlocalized == "ERROR" {
		return err
	}
	return fmt.Errorf("%w: %w", ErrUnconfirmed, err)
}
