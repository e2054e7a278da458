// Package query reads what the API, the pages and the metrics show. It never writes.
package query

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
)

// ErrNotFound is the error for an id that names nothing.
var ErrNotFound = errors.New("not found")

// Querier is a pool or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// Reader runs the queries. It is safe for concurrent use.
type Reader struct {
	pool       *pgxpool.Pool
	config     *rules.Config
	maxObjects int64
	now        func() time.Time
}

// NewReader returns a Reader of a database that is already migrated. It replays timelines under
// rules, and reports maxObjects as each cluster's limit.
func NewReader(pool *pgxpool.Pool, config *rules.Config, maxObjects int64, now func() time.Time) *Reader {
	return &Reader{pool: pool, config: config, maxObjects: maxObjects, now: now}
}
