package query

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
)

const objectColumns = `id, cluster, coalesce(api_group, ''), api_group IS NOT NULL, coalesce(kind, ''), coalesce(resource, ''),
	coalesce(namespace, ''), namespace IS NOT NULL, name, coalesce(operator, ''), coalesce(controller, ''),
	reconciles, conflicts, failures, first_seen, last_seen, writes, trace, last_failure`

// searchedObjects bounds a search for text, which no index serves.
const searchedObjects = 20_000

var objectsByCluster = clusterRows{sizes: `SELECT cluster, keys FROM quotas`, condition: `cluster = $1`}

// Objects lists the objects that have had a pass, a conflict or an audited write. A search for text
// covers an exact name, and the busiest of the objects that match the other filters: see [Page.Partial].
func (r *Reader) Objects(ctx context.Context, q Query) (Page[model.ObjectSummary], error) {
	objects := listing[model.ObjectSummary]{
		table:   ObjectList,
		columns: objectColumns,
		// The column heat rises with the sum. It changes no order, and comes first only
		// because it has an index.
		ranks: map[Order][]string{ByRank: {"heat", "reconciles + conflicts"}},
		exact: exactNameFirst,
		where: filterObjects,
		scan:  scanObject,

		indexed: true, byCluster: &objectsByCluster,
	}
	if q.Get(searchFilter) == "" {
		return objects.page(ctx, r, q)
	}
	busiest := func(outer *conditions) string {
		where := outer.nested()
		filterObjects(where, q.Without(searchFilter))
		return fmt.Sprintf("SELECT * FROM objects WHERE %s ORDER BY heat DESC", where)
	}
	objects.from = func(c *conditions, f Filter) string {
		exact := c.exactName(f)
		return fmt.Sprintf("(SELECT * FROM (%s LIMIT %d) AS busiest WHERE NOT %s UNION ALL SELECT * FROM objects WHERE %s AND %[3]s) AS objects",
			busiest(c), searchedObjects, exact, c.nested().filter(ObjectList, f.Without(searchFilter)))
	}
	objects.where = func(c *conditions, f Filter) { c.filter(ObjectList, f.Only(searchFilter)) }
	page, err := objects.page(ctx, r, q)
	if err != nil {
		return page, err
	}
	beyond := newConditions()
	statement := fmt.Sprintf("SELECT FROM (%s LIMIT 1 OFFSET %d) AS beyond", busiest(beyond), searchedObjects)
	if err := r.queryList(ctx, byStatistics, statement, *beyond.args, func(rows pgx.Rows) error {
		page.Partial = rows.Next()
		return rows.Err()
	}); err != nil {
		return page, fmt.Errorf("count the objects to search: %w", err)
	}
	return page, nil
}

func filterObjects(c *conditions, f Filter) {
	c.require("reconciles + conflicts + writes > 0")
	c.filter(ObjectList, f)
}

func scanObject(row pgx.Row, keys ...any) (model.ObjectSummary, error) {
	var o model.ObjectSummary
	err := row.Scan(append([]any{
		&o.ID, &o.Cluster, &o.Group.Value, &o.Group.Known, &o.Kind, &o.Resource,
		&o.Namespace.Value, &o.Namespace.Known, &o.Name, &o.Operator, &o.Controller,
		&o.Reconciles, &o.Conflicts, &o.Failures, &o.FirstSeen, &o.LastSeen, &o.Writes, &o.ClusterFacts, &o.LastFailure,
	}, keys...)...)
	return o, err
}

// ObjectsWhere returns the objects that meet an SQL condition, which may end in ORDER BY and LIMIT.
func ObjectsWhere(ctx context.Context, db Querier, condition string, args ...any) ([]model.ObjectSummary, error) {
	rows, _ := db.Query(ctx, `SELECT `+objectColumns+` FROM objects WHERE `+condition, args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (model.ObjectSummary, error) { return scanObject(row) })
}
