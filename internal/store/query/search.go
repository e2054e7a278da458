package query

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
)

// These conditions on objects or incidents read a search as an object's name.
const (
	qualified   = "ARRAY[namespace, lower(kind), resource] @> $4::text[]"
	namedPartly = "cardinality($4::text[]) > 0 AND strpos(name, $3) > 0 AND " + qualified
	namedInFull = "name = $3 AND " + qualified
)

// search gives the text, a LIKE pattern that finds it in lower case, and the text read as a name
// with the kind or namespace before it: "widget/cart", "shop/cart", "Widget shop/cart".
func search(text string, _ time.Time) (value, error) {
	lower := strings.ToLower(text)
	name, qualifiers := lower, []string{}
	if parts := strings.FieldsFunc(lower, func(r rune) bool { return r == '/' || unicode.IsSpace(r) }); len(parts) > 0 {
		name = parts[len(parts)-1]
		for _, part := range parts[:len(parts)-1] {
			kind, _, _ := strings.Cut(part, ".") // kubectl prints the group after the kind.
			qualifiers = append(qualifiers, kind)
		}
	}
	return valueOf(text, "%"+escapeLike(lower)+"%", name, qualifiers), nil
}

// exactName returns the condition for the object that a filter's search names in full.
func (c *conditions) exactName(f Filter) string {
	return "(" + c.expand(namedInFull, f.values[searchFilter]) + ")"
}

// NamedObject is an object with what tells whether it is fine.
type NamedObject struct {
	model.ObjectSummary
	// Worst is its most harmful incident, or nil if none was above info.
	Worst *model.Incident
}

// ObjectsNamed returns up to limit objects that a filter's search names in full, however quiet they
// are. Of the other filters only the cluster and namespace apply, so that none can hide trouble.
func (r *Reader) ObjectsNamed(ctx context.Context, f Filter, limit int) (named []NamedObject, err error) {
	if f.Get(searchFilter) == "" {
		return nil, nil
	}
	where := newConditions().filter(ObjectList, f.Only(clusterFilter, "namespace"))
	where.require(where.exactName(f))
	const harmful = "FROM incidents WHERE object = objects.id AND severity >= 2"
	statement := fmt.Sprintf(`
		SELECT %[1]s, (SELECT body %[2]s ORDER BY current_severity DESC, last_seen DESC, id LIMIT 1)
		FROM objects WHERE %[3]s ORDER BY (SELECT max(harm) %[2]s) DESC NULLS LAST, cluster, namespace, id LIMIT %[4]d`,
		objectColumns, harmful, where, limit)
	if err := r.queryList(ctx, byStatistics, statement, *where.args, func(rows pgx.Rows) error {
		named, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (o NamedObject, err error) {
			o.ObjectSummary, err = scanObject(row, &o.Worst)
			return o, err
		})
		return err
	}); err != nil {
		return nil, fmt.Errorf("find objects by name: %w", err)
	}
	return named, nil
}
