package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

type statement struct {
	sql  string
	args []any
}

// cannotStore reports whether Postgres refused a write for a cause that is not in the write, and
// that a probe which only reads cannot see.
func cannotStore(err error) bool {
	answer, answered := errors.AsType[*pgconn.PgError](err)
	// It lacks disk or memory, its storage fails, it has run out of transaction ids, or a right was revoked.
	return answered && (strings.HasPrefix(answer.Code, "53") || strings.HasPrefix(answer.Code, "58") ||
		answer.Code == "54000" || answer.Code == "42501")
}

// retryRefused tries the refused write again, if there is one, and rolls it back. A replica that is
// not ready gets no other writes, and a smaller one might fit where requests do not.
func (h *health) retryRefused(ctx context.Context) error {
	refused := h.refused.Load()
	if refused == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	tx, err := h.conn.Begin(ctx)
	if err == nil {
		_, err = tx.Exec(ctx, refused.sql, refused.args...)
		err = errors.Join(err, tx.Rollback(ctx))
	}
	if h.conn.IsClosed() {
		h.disconnect(ctx)
	}
	if err != nil {
		return fmt.Errorf("try a refused write again: %w", err)
	}
	h.refused.CompareAndSwap(refused, nil)
	return nil
}
