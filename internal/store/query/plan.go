package query

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// plan is a statement that sets the planner's choices for one transaction.
type plan string

const (
	// byStatistics turns off only two choices that make lists slow. In a parallel index scan, each
	// worker reads all rows of equal rank before the first row is returned. JIT compilation takes
	// longer than running the statement.
	byStatistics plan = `SELECT set_config('min_parallel_index_scan_size', '1TB', true), set_config('jit', 'off', true)`
	// inOrder reads the order's index until the page is full.
	inOrder = byStatistics + `, set_config('enable_sort', 'off', true)`
	// sorted finds all matches by an index, and sorts them.
	sorted = byStatistics + `, set_config('enable_seqscan', 'off', true)`
)

// queryList runs a statement under a plan, in one round trip.
func (r *Reader) queryList(ctx context.Context, p plan, statement string, args []any, read func(pgx.Rows) error) error {
	var batch pgx.Batch
	batch.Queue(string(p))
	batch.Queue(statement, args...).Query(read)
	return r.pool.SendBatch(ctx, &batch).Close()
}

// clusterRows tells how to find the rows of one cluster in a large table.
type clusterRows struct {
	// sizes selects clusters with numbers that add up to about their rows, or exactly if exact is set.
	sizes string
	exact bool
	// condition is true of the rows of the cluster $1, and an index serves it.
	condition string
}

// plan chooses how to read a whole list, or one cluster's, for which it may narrow from. Statistics are
// missing or far behind while a table grows fast, and the planner would then sort all remaining rows
// for each page.
func (l listing[T]) plan(ctx context.Context, r *Reader, f Filter, from *string, where *conditions, limit int) (plan, error) {
	if !l.indexed || len(f.Without(clusterFilter).values) > 0 {
		return byStatistics, nil
	}
	cluster, set := f.values[clusterFilter]
	if !set || l.byCluster == nil {
		return inOrder, nil
	}
	var own, all float64
	if err := r.pool.QueryRow(ctx, `
		SELECT coalesce(sum(size) FILTER (WHERE cluster = $1), 0), coalesce(sum(size), 0) FROM (`+l.byCluster.sizes+`) AS sizes (cluster, size)`,
		cluster.args...).Scan(&own, &all); err != nil {
		return "", fmt.Errorf("read the cluster's size: %w", err)
	}
	// In order, a page reads limit * all / own rows. Sorted, it reads own.
	if float64(limit)*all <= own*own {
		return inOrder, nil
	}
	// OFFSET keeps the planner from trying the order's index as well.
	*from = fmt.Sprintf("(SELECT * FROM %s WHERE %s OFFSET 0) AS %[1]s", l.table, where.expand(l.byCluster.condition, cluster))
	return sorted, nil
}
