package store

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
)

// assignProblems sets each incident's problem, and queues the problems that are new or whose call
// site has become known.
func (t *ShardTx) assignProblems(ctx context.Context, batch *pgx.Batch, incidents []*history.Incident) error {
	groups, err := t.loadSlots(ctx, column(incidents, func(i *history.Incident) int64 { return int64(i.ProblemGroup()) }))
	if err != nil {
		return err
	}
	type row struct {
		detect.ProblemSlot
		member *history.Incident
	}
	changed := map[model.ID]row{}
	for _, incident := range incidents {
		group := incident.ProblemGroup()
		before := groups[group]
		slots := slices.Clone(before)
		incident.Problem = slots.Assign(&incident.Finding).ID
		for _, slot := range slots {
			if !slices.Contains(before, slot) {
				changed[slot.ID] = row{slot, incident}
			}
		}
		groups[group] = slots
	}
	if len(changed) == 0 {
		return nil
	}
	rows := slices.Collect(maps.Values(changed))
	batch.Queue(`
		INSERT INTO problems (id, site, family, cluster, operator, operator_namespace, controller, type, cause, arrived)
		SELECT *, $10::timestamptz FROM unnest($1::bigint[], $2::text[], $3::bigint[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[], $9::text[])
		ON CONFLICT (id) DO UPDATE SET site = excluded.site`,
		column(rows, func(p row) int64 { return int64(p.ID) }),
		column(rows, func(p row) pgtype.Text { return textOrNull(model.OrNull(p.Site)) }),
		column(rows, func(p row) int64 { return int64(p.member.ProblemGroup()) }),
		column(rows, func(p row) string { return p.member.Object.Cluster }),
		column(rows, func(p row) pgtype.Text { return textOrNull(p.member.Operator) }),
		column(rows, func(p row) pgtype.Text { return textOrNull(p.member.OperatorNamespace) }),
		column(rows, func(p row) pgtype.Text { return textOrNull(p.member.Controller) }),
		column(rows, func(p row) string { return string(p.member.Type) }),
		column(rows, func(p row) string { return string(p.member.Cause) }), t.now.UTC())
	return nil
}

func (t *ShardTx) loadSlots(ctx context.Context, groups []int64) (map[model.ID]detect.ProblemSlots, error) {
	slots := map[model.ID]detect.ProblemSlots{}
	rows, _ := t.tx.Query(ctx, `SELECT family, id, coalesce(site, '') FROM problems WHERE family = ANY ($1)`, groups)
	var group, id int64
	var site string
	if _, err := pgx.ForEachRow(rows, []any{&group, &id, &site}, func() error {
		slots[model.ID(group)] = append(slots[model.ID(group)], detect.ProblemSlot{ID: model.ID(id), Site: site})
		return nil
	}); err != nil {
		return nil, fmt.Errorf("read problems: %w", err)
	}
	return slots, nil
}

// SumUpProblems updates the totals of the problems whose incidents have changed, and updates their triage.
// Call it once after a sweep, so that alerts do not follow the states between its transactions.
func (s *Store) SumUpProblems(ctx context.Context) error {
	rows, _ := s.pool.Query(ctx, `SELECT id FROM problems WHERE stale`)
	stale, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err == nil && len(stale) > 0 {
		err = s.transact(ctx, func(tx pgx.Tx) error { return sumUp(ctx, tx, stale, model.At(s.now())) })
	}
	if err != nil {
		return fmt.Errorf("sum up problems: %w", err)
	}
	return nil
}

// sumUp follows up only on the problems that could need it, since most are harmless and have no triage.
func sumUp(ctx context.Context, tx pgx.Tx, problems []int64, now model.Time) error {
	var alerting, fights, resolved []int64
	batch := &pgx.Batch{}
	batch.Queue(`SELECT `+idleTimeout+` || `+preferIndexes+`, `+lockTotals, totalsLock)
	queueProblemTotals(batch, problems, false)
	batch.Queue(`
		SELECT array_agg(id) FILTER (WHERE current_severity > 1 OR EXISTS (SELECT FROM alerts WHERE problem = p.id)),
			array_agg(id) FILTER (WHERE current_severity > 1 AND cause = $2), array_agg(id) FILTER (WHERE triage IN ('resolved', 'regressed'))
		FROM problems p WHERE id = ANY ($1)`, problems, string(rules.CauseCompetingWriter),
	).QueryRow(func(row pgx.Row) error { return row.Scan(&alerting, &fights, &resolved) })
	err := tx.SendBatch(ctx, batch).Close()
	if err == nil && len(alerting) > 0 {
		batch = &pgx.Batch{}
		queueAlerts(batch, alerting, now)
		err = tx.SendBatch(ctx, batch).Close()
	}
	if err == nil && len(fights) > 0 {
		err = carryFightMutes(ctx, tx, fights, now)
	}
	// A fight may just have taken over that triage.
	if resolved = append(resolved, fights...); err == nil && len(resolved) > 0 {
		err = markRegressions(ctx, tx, resolved, now)
	}
	return err
}
