package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// carryFightMutes mutes those of the problems that are another form of a muted fight. Which problem
// a fight is filed under depends on who loses and on what the evidence shows, so it can differ from
// one incident to the next. A problem that also has another fight open is left alone, and so is one
// that a person has triaged since. A mute that was carried over ends with a later action on its source.
func carryFightMutes(ctx context.Context, tx pgx.Tx, problems []int64, now model.Time) error {
	rows, _ := tx.Query(ctx, `
		WITH pairs AS MATERIALIZED (
			SELECT p.id AS target, was.id AS source, was.triage_at FROM problems p JOIN problems was USING (cluster, cause)
			WHERE p.id = ANY ($1) AND cause = $2 AND p.current_severity > 1 AND was.triage_at > p.triage_at
				AND (was.triage = 'muted' AND was.muted_until > $3 OR p.triage = 'muted' AND p.triage_inherited)
		), shared AS MATERIALIZED (
			SELECT pairs.*, fight.id FROM pairs, LATERAL (
				SELECT theirs.id FROM incidents ours JOIN incidents theirs USING (object)
				WHERE ours.problem = target AND ours.current_severity > 1 AND theirs.problem = source AND theirs.severity > 1 AND `+sameSides()+`
				LIMIT 1) AS fight
		), latest AS (
			SELECT DISTINCT ON (target) target, source FROM shared JOIN incidents theirs USING (id)
			WHERE NOT EXISTS (SELECT FROM incidents ours WHERE ours.problem = target AND ours.current_severity > 1 AND `+sameSides()+` IS NOT TRUE)
			ORDER BY target, triage_at DESC, source)
		UPDATE problems p SET `+inheritTriage+` FROM latest JOIN problems was ON was.id = source
		WHERE p.id = target AND was.triage_at > p.triage_at
		RETURNING source, target`, problems, string(rules.CauseCompetingWriter), int64(now))
	var from, to []int64
	var source, target int64
	_, err := pgx.ForEachRow(rows, []any{&source, &target}, func() error {
		from, to = append(from, source), append(to, target)
		return nil
	})
	if err == nil && len(from) > 0 {
		batch := &pgx.Batch{}
		queueHistoryMoves(batch, from, to)
		err = tx.SendBatch(ctx, batch).Close()
	}
	if err != nil {
		return fmt.Errorf("carry over the mutes of fights: %w", err)
	}
	return nil
}

// sameSides is the condition that the incidents ours and theirs name the same writers, or the same
// operators. Richer evidence knows an operator by more names, so one may have names that the other lacks.
func sameSides() string {
	const (
		ourWriters, theirWriters = `(ours.body -> 'writers')::jsonb`, `(theirs.body -> 'writers')::jsonb`
		ours                     = `(coalesce(ours.rivals, '[]') || jsonb_build_array(ours.operator))`
		theirs                   = `(coalesce(theirs.rivals, '[]') || jsonb_build_array(theirs.operator))`
	)
	return `(` + ours + ` <@ ` + theirs + ` AND ours.rivals IS NOT NULL OR ` + theirs + ` <@ ` + ours + ` AND theirs.rivals IS NOT NULL
		OR ` + ourWriters + ` <@ ` + theirWriters + ` AND ` + theirWriters + ` <@ ` + ourWriters + ` AND ` + ourWriters + ` -> 1 IS NOT NULL)`
}
