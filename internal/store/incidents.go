package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/detect/verdict"
	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
)

// saveIncidents writes incidents, and marks their old and new problems as stale, for
// [Store.SumUpProblems]. The caller holds totalsLock.
func (t *ShardTx) saveIncidents(ctx context.Context, changes *history.Changes) error {
	incidents := distinctIncidents(changes.Incidents)
	if len(incidents)+len(changes.Withdrawn) == 0 {
		return nil
	}
	before, err := t.storedIncidents(ctx, incidents, changes.Withdrawn)
	if err != nil {
		return err
	}
	batch := &pgx.Batch{}
	if err := t.assignProblems(ctx, batch, incidents); err != nil {
		return err
	}
	queueWithdrawals(batch, changes.Withdrawn)
	queueIncidents(batch, incidents)
	if err := t.queueMoves(ctx, batch, findMoves(incidents, changes.Withdrawn, before)); err != nil {
		return err
	}
	queueProblemImages(batch, incidents)
	queueActivity(batch, incidents, before, t.now)
	sumsOf(incidents, changes.Withdrawn, before).queue(batch)
	if err := t.tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("save incidents: %w", err)
	}
	return nil
}

// sumsOf takes out what was stored of the incidents that are written or withdrawn, and adds what is written.
func sumsOf(incidents []*history.Incident, withdrawn []history.Withdrawal, before map[model.ID]storedIncident) problemSums {
	sums, replaced := problemSums{}, make(map[model.ID]bool, len(incidents))
	for _, incident := range incidents {
		replaced[incident.ID] = true
		sums.add(member{incident.Problem, incident.ObjectID}, 1, incident.Count)
	}
	for _, withdrawal := range withdrawn {
		replaced[withdrawal.ID] = true
	}
	for id, was := range before {
		if replaced[id] {
			sums.add(was.member, -1, -was.count)
		}
	}
	return sums
}

// distinctIncidents leaves one per id, since a statement cannot write a row twice.
func distinctIncidents(all []history.Incident) []*history.Incident {
	var distinct []*history.Incident
	seen := make(map[model.ID]bool, len(all))
	for i := range all {
		if !seen[all[i].ID] {
			seen[all[i].ID], distinct = true, append(distinct, &all[i])
		}
	}
	return distinct
}

// storedIncident is what the database held of an incident before this transaction.
type storedIncident struct {
	member
	current  model.Severity
	count    int64
	lastSeen model.Time
	// loopError is empty unless it was an error loop.
	loopError string
}

func (t *ShardTx) storedIncidents(ctx context.Context, incidents []*history.Incident, withdrawn []history.Withdrawal) (map[model.ID]storedIncident, error) {
	ids := slices.Concat(
		column(incidents, func(i *history.Incident) int64 { return int64(i.ID) }),
		column(withdrawn, func(w history.Withdrawal) int64 { return int64(w.ID) }),
		column(withdrawn, func(w history.Withdrawal) int64 { return int64(w.Target) }))
	rows, _ := t.tx.Query(ctx, `
		SELECT id, problem, object, current_severity, count, last_seen, coalesce(CASE WHEN type = $2 THEN body ->> 'error' END, '')
		FROM incidents WHERE id = ANY ($1)`, ids, string(rules.TypeErrorLoop))
	stored := map[model.ID]storedIncident{}
	var id model.ID
	var was storedIncident
	if _, err := pgx.ForEachRow(rows, []any{&id, &was.problem, &was.object, &was.current, &was.count, &was.lastSeen, &was.loopError}, func() error {
		stored[id] = was
		return nil
	}); err != nil {
		return nil, fmt.Errorf("read the stored incidents: %w", err)
	}
	return stored, nil
}

func queueWithdrawals(batch *pgx.Batch, withdrawn []history.Withdrawal) {
	if len(withdrawn) == 0 {
		return
	}
	ids := column(withdrawn, func(w history.Withdrawal) int64 { return int64(w.ID) })
	targets := column(withdrawn, func(w history.Withdrawal) int64 { return int64(w.Target) })
	batch.Queue(`DELETE FROM incidents WHERE id = ANY ($1)`, ids)
	// Redirects to a merged incident move to its target, so that no redirect takes two hops.
	batch.Queue(`
		UPDATE incident_redirects r SET target = w.target
		FROM unnest($1::bigint[], $2::bigint[]) AS w (id, target) WHERE r.target = w.id`, ids, targets)
	batch.Queue(`
		INSERT INTO incident_redirects (id, target)
		SELECT DISTINCT ON (id) id, target FROM unnest($1::bigint[], $2::bigint[]) AS w (id, target)
		ON CONFLICT (id) DO UPDATE SET target = excluded.target`, ids, targets)
	batch.Queue(`DELETE FROM incident_redirects WHERE target = 0 OR id = ANY ($1) AND id = target`, targets)
}

func queueIncidents(batch *pgx.Batch, incidents []*history.Incident) {
	if len(incidents) == 0 {
		return
	}
	type row = *history.Incident
	batch.Queue(`
		INSERT INTO incidents (id, problem, object, cluster, kind, namespace, name, operator, controller, type, cause,
			severity, current_severity, harm, count, first_seen, last_seen, arrived, body, evidence, resource, words, doubted_since, ledger,
			ending, ended_at, rivals)
		SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::text[], $5::text[], $6::text[], $7::text[],
			$8::text[], $9::text[], $10::text[], $11::text[], $12::smallint[], $13::smallint[], $14::smallint[],
			$15::bigint[], $16::bigint[], $17::bigint[], $18::timestamptz[], $19::json[], $20::json[], $21::text[], $22::text[],
			$23::timestamptz[], $24::bigint[], $25::text[], $26::bigint[], $27::jsonb[])
		ON CONFLICT (id) DO UPDATE SET
			problem = excluded.problem, object = excluded.object, kind = excluded.kind, namespace = excluded.namespace,
			operator = excluded.operator, controller = excluded.controller, cause = excluded.cause,
			severity = excluded.severity, current_severity = excluded.current_severity, harm = excluded.harm,
			count = excluded.count, first_seen = excluded.first_seen, last_seen = excluded.last_seen,
			arrived = excluded.arrived, body = excluded.body, evidence = excluded.evidence,
			resource = excluded.resource, words = excluded.words, doubted_since = excluded.doubted_since, ledger = excluded.ledger,
			ending = excluded.ending, ended_at = excluded.ended_at, rivals = excluded.rivals`,
		column(incidents, func(i row) int64 { return int64(i.ID) }),
		column(incidents, func(i row) int64 { return int64(i.Problem) }),
		column(incidents, func(i row) int64 { return int64(i.ObjectID) }),
		column(incidents, func(i row) string { return i.Object.Cluster }),
		column(incidents, func(i row) pgtype.Text { return textOrNull(model.OrNull(i.Object.Label())) }),
		column(incidents, func(i row) pgtype.Text { return partOrNull(i.Object.Namespace) }),
		column(incidents, func(i row) string { return i.Object.Name }),
		column(incidents, func(i row) pgtype.Text { return textOrNull(i.Operator) }),
		column(incidents, func(i row) pgtype.Text { return textOrNull(i.Controller) }),
		column(incidents, func(i row) string { return string(i.Type) }),
		column(incidents, func(i row) string { return string(i.Cause) }),
		column(incidents, func(i row) int16 { return int16(i.Severity) }),
		column(incidents, func(i row) int16 { return int16(i.CurrentSeverity) }),
		column(incidents, func(i row) int16 { return int16(i.HarmRank()) }),
		column(incidents, func(i row) int64 { return i.Count }),
		column(incidents, func(i row) int64 { return int64(i.FirstSeen) }),
		column(incidents, func(i row) int64 { return int64(i.LastSeen) }),
		column(incidents, func(i row) time.Time { return i.Arrived.UTC() }),
		column(incidents, func(i row) []byte { return i.Body }),
		column(incidents, func(i row) []byte { return i.Lines }),
		column(incidents, func(i row) pgtype.Text { return textOrNull(i.Object.Resource) }),
		column(incidents, searchedWords), column(incidents, doubtedSince),
		column(incidents, func(i row) int64 { return int64(i.History) }),
		column(incidents, func(i row) pgtype.Text { return textOrNull(i.Ending) }),
		column(incidents, func(i row) int64 { return int64(i.EndedAt) }), column(incidents, rivalsJSON))
}

// rivalsJSON is nil for an incident that is no fight.
func rivalsJSON(i *history.Incident) []byte {
	if len(i.Rivals) == 0 {
		return nil
	}
	text, _ := json.Marshal(i.Rivals) // Strings always encode.
	return text
}

// doubtedSince is when the server was left not knowing how an incident ended, or NULL.
func doubtedSince(i *history.Incident) pgtype.Timestamptz {
	if i.Severity > model.SeverityInfo && i.Ending == model.EndedSilent {
		return pgtype.Timestamptz{Time: max(i.Arrived, i.EndedAt).UTC(), Valid: true}
	}
	return pgtype.Timestamptz{Time: i.Arrived.UTC(), Valid: verdict.Unproved(i.Incident)}
}

func searchedWords(i *history.Incident) string {
	path := model.Key{Namespace: i.Object.Namespace, Name: i.Object.Name}.Path()
	return strings.ToLower(strings.Join([]string{string(i.Operator), string(i.Controller), i.Object.Label(), path, i.Summary}, " "))
}
