package store

import (
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/model"
)

// queueConduct adds to the sources' rows, which must exist. It seldom has anything to write.
func (t SourceTotals) queueConduct(batch *pgx.Batch) {
	var operators []SourceKey
	id := func(k SourceKey) int64 { return int64(coverage.ID(k.Cluster, k.Workload)) }
	for key, total := range t {
		if total.Conduct.IsOperator {
			operators = append(operators, key)
		}
		if len(total.Conduct.Milestones) == 0 {
			continue
		}
		milestones, _ := json.Marshal(total.Conduct.Milestones) // Strings, numbers and booleans always encode.
		batch.Queue(`
			UPDATE sources SET milestones = (
				SELECT jsonb_agg(latest) FROM (
					SELECT DISTINCT at, controller COLLATE "C" AS controller, exit
					FROM jsonb_to_recordset(milestones || $2::jsonb) AS each (at bigint, controller text, exit boolean)
					ORDER BY 1 DESC, 2 DESC, 3 DESC LIMIT $3
				) AS latest)
			WHERE id = $1`, id(key), json.RawMessage(milestones), model.MaxMilestones)
	}
	if len(operators) > 0 {
		batch.Queue(`
			UPDATE sources s SET is_operator = true, logs_outcomes = s.logs_outcomes OR seen.logs_outcomes
			FROM unnest($1::bigint[], $2::boolean[]) AS seen (id, logs_outcomes)
			WHERE s.id = seen.id AND (NOT s.is_operator OR seen.logs_outcomes > s.logs_outcomes)`,
			column(operators, id), column(operators, func(k SourceKey) bool { return t[k].Conduct.LogsOutcomes }))
	}
}

// Conduct implements [rules.ClusterLookup].
func (l *clusterLookup) Conduct(workload model.Workload) model.Conduct {
	key := SourceKey{l.cluster, workload}
	if conduct, known := l.conducts[key]; known || l.err != nil {
		return conduct
	}
	conduct := l.unsaved[key].Conduct
	rows, _ := l.tx.Query(l.ctx, `SELECT is_operator, logs_outcomes, milestones FROM sources WHERE id = $1`, int64(coverage.ID(l.cluster, workload)))
	var stored model.Conduct
	if _, err := pgx.ForEachRow(rows, []any{&stored.IsOperator, &stored.LogsOutcomes, &stored.Milestones}, func() error {
		conduct.Add(stored)
		return nil
	}); err != nil {
		l.err = fmt.Errorf("read a source's conduct: %w", err)
	}
	if l.conducts == nil {
		l.conducts = map[SourceKey]model.Conduct{}
	}
	l.conducts[key] = conduct
	return conduct
}
