package query

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Bounds on the size of a page.
const (
	DefaultPageSize = 100
	MaxPageSize     = 1000
)

// Query asks for one page of a list.
type Query struct {
	Filter
	// Ranked puts the most harmful incidents and problems, or the busiest objects, first.
	// Ranks move as evidence arrives, so an item may cross between two pages. Without
	// Ranked the order is by id, and paging neither skips nor repeats.
	Ranked bool
	// Limit is at most MaxPageSize. Zero means DefaultPageSize.
	Limit int
	// Cursor is the Next of the page before, or empty for the first.
	Cursor string
}

// Page is one page of a list. Next is empty on the last page.
type Page[T any] struct {
	Items []T
	Next  string
	// Partial is set where a search for text left out some of the less busy objects.
	Partial bool
}

// listPlanning turns off two choices of the planner that make lists slow. In a parallel index scan,
// each worker reads all rows of equal rank before the first row is returned. JIT compilation takes
// longer than running the statement.
const listPlanning = `SELECT set_config('min_parallel_index_scan_size', '1TB', true), set_config('jit', 'off', true)`

// queryList runs a statement under [listPlanning], in one round trip.
func (r *Reader) queryList(ctx context.Context, statement string, args []any, read func(pgx.Rows) error) error {
	var batch pgx.Batch
	batch.Queue(listPlanning)
	batch.Queue(statement, args...).Query(read)
	return r.pool.SendBatch(ctx, &batch).Close()
}

// listing describes a table that is read in pages.
type listing[T any] struct {
	table   List
	columns string
	// rank holds integer expressions that order a ranked page, largest first.
	rank  []string
	where func(*conditions, Filter)
	// subquery, if set, returns a subquery to read in place of the table.
	subquery func(*conditions) string
	// scan reads the columns, and then the sort keys that follow them.
	scan func(row pgx.Row, keys ...any) (T, error)
}

func (l listing[T]) page(ctx context.Context, r *Reader, q Query) (Page[T], error) {
	if err := l.table.Check(q.Get); err != nil {
		return Page[T]{}, err
	}
	scope, rank := string(l.table), []string(nil)
	if q.Ranked {
		scope, rank = scope+"-ranked", l.rank
	}
	where := newConditions()
	l.where(where, q.Filter)
	if q.Cursor != "" {
		keys, err := decodeCursor(q.Cursor, scope, len(rank)+1)
		if err != nil {
			return Page[T]{}, err
		}
		where.after(rank, keys)
	}
	limit := DefaultPageSize
	if q.Limit > 0 {
		limit = min(q.Limit, MaxPageSize)
	}

	// The extra row tells whether there is a next page.
	statement, page := l.statement(where, rank, limit+1), Page[T]{Items: []T{}}
	err := r.queryList(ctx, statement, *where.args, func(rows pgx.Rows) error {
		var lastKeys []int64
		for rows.Next() {
			if len(page.Items) == limit {
				page.Next = encodeCursor(scope, lastKeys)
				continue
			}
			item, err := l.scan(rows, &lastKeys)
			if err != nil {
				return fmt.Errorf("read a row: %w", err)
			}
			page.Items = append(page.Items, item)
		}
		return rows.Err()
	})
	if err != nil {
		return Page[T]{}, fmt.Errorf("list %s: %w", l.table, err)
	}
	return page, nil
}

func (l listing[T]) statement(where *conditions, rank []string, limit int) string {
	keys := slices.Concat(rank, []string{"id"})
	from := string(l.table)
	if l.subquery != nil {
		from = "(" + l.subquery(where) + ") AS " + from
	}
	return fmt.Sprintf("SELECT %s, ARRAY[%s]::bigint[] FROM %s WHERE %s ORDER BY %s LIMIT %d",
		l.columns, strings.Join(keys, ", "), from, where, strings.Join(keys, " DESC, "), limit)
}
