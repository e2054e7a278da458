package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
)

const objectColumns = `id, cluster, coalesce(api_group, ''), api_group IS NOT NULL, coalesce(kind, ''), coalesce(resource, ''),
	coalesce(namespace, ''), namespace IS NOT NULL, name, coalesce(operator, ''), coalesce(controller, ''),
	reconciles, conflicts, failures, first_seen, last_seen, writes, trace`

// Objects lists the objects that have had a pass, a conflict or an audited write.
func (s *Store) Objects(ctx context.Context, q Query) (Page[model.ObjectSummary], error) {
	return listing[model.ObjectSummary]{
		table:   "objects",
		columns: objectColumns,
		// Heat follows from the sum, and leads only because it has an index.
		rank:  []string{"heat", "reconciles + conflicts"},
		where: filterObjects,
		scan:  scanListedObject,
	}.page(ctx, s, q)
}

func filterObjects(c *conditions, f Filter) {
	c.require("reconciles + conflicts + writes > 0")
	c.common(f)
	c.search(f.Text, "resource, kind, concat_ws('/', namespace, name)")
	c.identity(f)
	c.equalID("id", f.Object)
	c.withIncident("object", Filter{Type: f.Type, Cause: f.Cause, Severities: f.Severities, State: f.State, Problem: f.Problem})
}

func scanListedObject(row pgx.Row, keys ...any) (model.ObjectSummary, error) {
	var o model.ObjectSummary
	err := row.Scan(append([]any{
		&o.ID, &o.Cluster, &o.Group.Value, &o.Group.Known, &o.Kind, &o.Resource,
		&o.Namespace.Value, &o.Namespace.Known, &o.Name, &o.Operator, &o.Controller,
		&o.Reconciles, &o.Conflicts, &o.Failures, &o.FirstSeen, &o.LastSeen, &o.Writes, &o.Trace,
	}, keys...)...)
	return o, err
}
