package store

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/wrapper"
)

// SourceKey names a workload that sends logs.
type SourceKey struct {
	Cluster string
	model.Workload
}

// SourceTotals counts the lines of each workload in the batches of one transaction.
type SourceTotals map[SourceKey]model.Reading

// Add adds one batch's counts.
func (t SourceTotals) Add(cluster string, sources []*model.SourceStats) {
	for _, stats := range sources {
		key := SourceKey{cluster, stats.Source.Workload()}
		total := t[key]
		total.Add(stats.Reading)
		t[key] = total
	}
}

func (t SourceTotals) queue(batch *pgx.Batch, now model.Time) {
	if len(t) == 0 {
		return
	}
	keys := slices.Collect(maps.Keys(t))
	batch.Queue(`
		INSERT INTO sources AS s (id, cluster, namespace, name, lines, used, understood, pass_lines, controller_lines,
			untimed, sampled_seconds, last_line, formats, logged, wrapped, arrived, advanced, flowing_since)
		SELECT *, $14::timestamptz, $15::bigint, $15::bigint FROM unnest($1::bigint[], $2::text[], $3::text[], $4::text[], $5::bigint[], $6::bigint[],
			$7::bigint[], $8::bigint[], $9::bigint[], $10::bigint[], $11::bigint[], $12::bigint[], $13::jsonb[], $17::timestamptz[],
			$18::timestamptz[])
		ON CONFLICT (id) DO UPDATE SET
			lines = s.lines + excluded.lines, used = s.used + excluded.used, understood = s.understood + excluded.understood,
			pass_lines = s.pass_lines + excluded.pass_lines, controller_lines = s.controller_lines + excluded.controller_lines,
			untimed = s.untimed + excluded.untimed, sampled_seconds = s.sampled_seconds + excluded.sampled_seconds,
			last_line = greatest(s.last_line, excluded.last_line), arrived = excluded.arrived, logged = coalesce(excluded.logged, s.logged),
			wrapped = coalesce(excluded.wrapped, s.wrapped),
			advanced = CASE WHEN excluded.last_line > s.last_line THEN $15 ELSE s.advanced END,
			flowing_since = CASE WHEN excluded.last_line > s.last_line AND $15 - s.advanced >= $16 THEN $15 ELSE s.flowing_since END,
			formats = (
				SELECT coalesce(jsonb_agg(summed), '[]') FROM (
					SELECT format, sum(lines) AS lines
					FROM jsonb_to_recordset(s.formats || excluded.formats) AS each (format text, lines bigint)
					GROUP BY format ORDER BY 2 DESC, 1 LIMIT $19
				) AS summed)`,
		column(keys, func(k SourceKey) int64 { return int64(coverage.ID(k.Cluster, k.Workload)) }),
		column(keys, func(k SourceKey) string { return k.Cluster }),
		column(keys, func(k SourceKey) string { return k.Namespace }),
		column(keys, func(k SourceKey) string { return k.Name }),
		column(keys, func(k SourceKey) int64 { return t[k].Lines }),
		column(keys, func(k SourceKey) int64 { return t[k].Used }),
		column(keys, func(k SourceKey) int64 { return t[k].Understood }),
		column(keys, func(k SourceKey) int64 { return t[k].PassLines }),
		column(keys, func(k SourceKey) int64 { return t[k].ControllerLines }),
		column(keys, func(k SourceKey) int64 { return t[k].Untimed }),
		column(keys, func(k SourceKey) int64 { return t[k].SampledSeconds }),
		column(keys, func(k SourceKey) int64 { return int64(t[k].LastLine) }),
		column(keys, func(k SourceKey) json.RawMessage { return formatsJSON(t[k].Formats) }),
		now.UTC(), int64(now), int64(history.SourceWaitedFor),
		column(keys, func(k SourceKey) pgtype.Timestamptz {
			return pgtype.Timestamptz{Time: now.UTC(), Valid: showsLogsArriving(t[k])}
		}),
		column(keys, func(k SourceKey) pgtype.Timestamptz {
			isWrapper := func(f model.FormatLines) bool { return wrapper.Form(f.Format).Valid() }
			return pgtype.Timestamptz{Time: now.UTC(), Valid: slices.ContainsFunc(t[k].Formats, isWrapper)}
		}), model.MaxFormats)
	t.queueConduct(batch)
	t.queueHeartbeats(batch)
	t.queueReturns(batch)
	t.queuePodLabels(batch)
}

func formatsJSON(formats []model.FormatLines) json.RawMessage {
	text, _ := json.Marshal(append([]model.FormatLines{}, formats...)) // Strings and integers always encode.
	return text
}
