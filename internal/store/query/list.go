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

// Order is the order of a list.
type Order int

const (
	// ByID pages without skipping or repeating.
	ByID Order = iota
	// ByRank puts an exact name first, and then the most harmful or the busiest. Ranks move as
	// counts grow, so an item may cross between two pages.
	ByRank
	// Newest goes by first_seen, which new evidence leaves alone. An exact name comes first.
	Newest
	// BySeverity is Newest within each level of harm. An item moves only when its severity does.
	BySeverity
)

// Query asks for one page of a list.
type Query struct {
	Filter
	// Order must be one that the list has. Every list has ByID and ByRank.
	Order Order
	// Counted asks for [Page.Total].
	Counted bool
	// Limit is at most MaxPageSize. Zero means DefaultPageSize.
	Limit int
	// Cursor is the Next of the page before, or empty for the first.
	Cursor string
}

// Page is one page of a list. Next is empty on the last page.
type Page[T any] struct {
	Items []T
	Next  string
	// Total counts the items of all pages, if the query is Counted.
	Total int64
	// Partial is set where a search for text left out some of the less busy objects.
	Partial bool
}

// listing describes a table that is read in pages.
type listing[T any] struct {
	table   List
	columns string
	// ranks holds the integer expressions of each order, which sort largest first.
	ranks map[Order][]string
	// exact, if set, returns an integer expression that puts what a search names in full first.
	exact func(*conditions, Filter) string
	where func(*conditions, Filter)
	// from, if set, returns what to read in place of the table.
	from func(*conditions, Filter) string
	// indexed tells that each order has an index, and byCluster how to find one cluster's rows without it.
	indexed   bool
	byCluster *clusterRows
	// scan reads the columns, and then the sort keys that follow them.
	scan func(row pgx.Row, keys ...any) (T, error)
}

func (l listing[T]) page(ctx context.Context, r *Reader, q Query) (Page[T], error) {
	if err := l.table.Check(q.Get); err != nil {
		return Page[T]{}, err
	}
	from, where := l.rows(q.Filter)
	scope, rank := l.order(where, q)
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

	plan, err := l.plan(ctx, r, q.Filter, &from, where, limit)
	if err != nil {
		return Page[T]{}, fmt.Errorf("list %s: %w", l.table, err)
	}

	// The extra row tells whether there is a next page.
	statement, page := l.statement(from, where, rank, limit+1), Page[T]{Items: []T{}}
	err = r.queryList(ctx, plan, statement, *where.args, func(rows pgx.Rows) error {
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
	if err == nil && q.Counted {
		if page.Total = int64(len(page.Items)); q.Cursor != "" || page.Next != "" {
			page.Total, err = l.count(ctx, r, q.Filter)
		}
	}
	if err != nil {
		return Page[T]{}, fmt.Errorf("list %s: %w", l.table, err)
	}
	return page, nil
}

// rows returns the FROM and WHERE clauses for a filter.
func (l listing[T]) rows(f Filter) (from string, where *conditions) {
	from, where = string(l.table), newConditions()
	if l.from != nil {
		from = l.from(where, f)
	}
	l.where(where, f)
	return from, where
}

// order returns the expressions to sort by, and the scope of their cursors.
func (l listing[T]) order(c *conditions, q Query) (scope string, rank []string) {
	scope, rank = string(l.table)+[...]string{"", "-ranked", "-newest", "-severity"}[q.Order], l.ranks[q.Order]
	if q.Order != ByID && l.exact != nil && q.Get(searchFilter) != "" {
		rank = slices.Concat([]string{l.exact(c, q.Filter)}, rank)
	}
	return scope, rank
}

func exactNameFirst(c *conditions, f Filter) string { return c.exactName(f) + "::int" }

func (l listing[T]) count(ctx context.Context, r *Reader, f Filter) (total int64, err error) {
	from, where := l.rows(f)
	statement := fmt.Sprintf("SELECT count(*) FROM %s WHERE %s", from, where)
	if l.byCluster != nil && l.byCluster.exact && len(f.Without(clusterFilter).values) == 0 {
		statement = fmt.Sprintf("SELECT coalesce(sum(size), 0)::bigint FROM (%s) AS sizes (cluster, size) WHERE %s", l.byCluster.sizes, where)
	}
	err = r.queryList(ctx, byStatistics, statement, *where.args, func(rows pgx.Rows) error {
		total, err = pgx.CollectOneRow(rows, pgx.RowTo[int64])
		return err
	})
	return total, err
}

// statement breaks ties by -id. All keys then sort one way, so that an index can seek to a cursor
// in the middle of a long tie.
func (l listing[T]) statement(from string, where *conditions, rank []string, limit int) string {
	order := "id"
	if len(rank) > 0 {
		order = strings.Join(rank, " DESC, ") + " DESC, -id DESC"
	}
	return fmt.Sprintf("SELECT %s, ARRAY[%s]::bigint[] FROM %s WHERE %s ORDER BY %s LIMIT %d",
		l.columns, strings.Join(slices.Concat(rank, []string{"id"}), ", "), from, where, order, limit)
}
