package query

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/model"
)

const sourceColumns = `cluster, namespace, name, lines, used, understood, pass_lines, controller_lines, untimed,
	sampled_seconds, formats, last_line, arrived, logged, is_operator, heartbeat`

// Sources lists the workloads that have sent logs. By rank, operators and scans come first.
func (r *Reader) Sources(ctx context.Context, q Query) (Page[coverage.Source], error) {
	return listing[coverage.Source]{
		table:   SourceList,
		columns: sourceColumns,
		ranks:   map[Order][]string{ByRank: {"(used + controller_lines > 0 OR heartbeat IS NOT NULL)::int::bigint", "lines"}},
		where:   func(c *conditions, f Filter) { c.filter(SourceList, f) },
		scan:    scanSource,
	}.page(ctx, r, q)
}

func scanSource(row pgx.Row, keys ...any) (coverage.Source, error) {
	var (
		cluster  string
		workload model.Workload
		read     model.Reading
		arrived  time.Time
		logged   *time.Time
	)
	err := row.Scan(append([]any{
		&cluster, &workload.Namespace, &workload.Name, &read.Lines, &read.Used, &read.Understood, &read.PassLines,
		&read.ControllerLines, &read.Untimed, &read.SampledSeconds, &read.Formats, &read.LastLine, &arrived, &logged,
		&read.Conduct.IsOperator, &read.Heartbeat,
	}, keys...)...)
	source := coverage.Describe(cluster, workload, read)
	if source.Kind == coverage.Log && logged != nil {
		arrived = *logged
	}
	source.LastArrival = new(arrived.UTC())
	return source, err
}

// Clusters names the clusters that have sent anything, in order, up to [DefaultPageSize].
func (r *Reader) Clusters(ctx context.Context) ([]string, error) {
	rows, _ := r.pool.Query(ctx, `SELECT DISTINCT cluster FROM sources ORDER BY 1 LIMIT $1`, DefaultPageSize)
	clusters, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("list clusters: %w", err)
	}
	return clusters, nil
}
