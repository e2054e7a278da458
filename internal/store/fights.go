package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// fightsCompared is how many of a muted problem's latest incidents tell which writers it is about.
const fightsCompared = 100

// carryFightMutes mutes those of the problems that are another form of a muted fight, on any object.
// Which problem a fight is filed under depends on who loses and on what the evidence shows, so it can
// differ from one incident to the next. A problem that also has another fight open is left alone, and so
// is one that a person has triaged since. A mute that was carried over ends with a later action on its source.
//
// All of a problem's open incidents must match, so its worst stands for them until a match is found.
func carryFightMutes(ctx context.Context, tx pgx.Tx, problems []int64, now model.Time) error {
	const sides = `operator, rivals, (body -> 'writers')::jsonb AS writers,
		(SELECT count(DISTINCT split_part(writer, ' (', 1)) FROM json_array_elements_text(body -> 'writers') AS writer) AS accounts`
	rows, _ := tx.Query(ctx, `
		WITH targets AS MATERIALIZED (
			SELECT id, cluster, cause, worst, triage_at, triage = 'muted' AND triage_inherited AS carried FROM problems
			WHERE id = ANY ($1) AND cause = $2 AND current_severity > 1
		), pairs AS MATERIALIZED (
			SELECT p.id AS target, p.worst, was.id AS source, was.triage_at FROM targets p JOIN problems was USING (cluster, cause)
			WHERE was.triage_at > p.triage_at AND (was.triage = 'muted' AND was.muted_until > $3 OR p.carried)
		), worst_fights AS MATERIALIZED (
			SELECT id AS worst, `+sides+` FROM incidents WHERE id = ANY (ARRAY(SELECT worst FROM pairs))
		), known_fights AS MATERIALIZED (
			SELECT source, `+sides+` FROM (SELECT DISTINCT source FROM pairs) AS sources, LATERAL (
				SELECT DISTINCT ON (operator, rivals, CASE WHEN rivals IS NULL THEN body ->> 'writers' END) * FROM (
					SELECT operator, rivals, body, last_seen FROM incidents WHERE problem = source AND severity > 1 ORDER BY last_seen DESC LIMIT $4
				) AS recent ORDER BY operator, rivals, CASE WHEN rivals IS NULL THEN body ->> 'writers' END, last_seen DESC) AS fights
		), shared AS MATERIALIZED (
			SELECT target, triage_at, theirs.* FROM pairs JOIN worst_fights ours USING (worst) JOIN known_fights theirs USING (source)
			WHERE `+sameSides()+`
		), latest AS (
			SELECT DISTINCT ON (target) target, source FROM shared theirs
			WHERE NOT EXISTS (
				SELECT FROM (SELECT `+sides+` FROM incidents WHERE problem = target AND current_severity > 1) AS ours
				WHERE `+sameSides()+` IS NOT TRUE OFFSET 0)
			ORDER BY target, triage_at DESC, source)
		UPDATE problems p SET `+inheritTriage+` FROM latest JOIN problems was ON was.id = source
		WHERE p.id = target AND was.triage_at > p.triage_at
		RETURNING source, target`, problems, string(rules.CauseCompetingWriter), int64(now), fightsCompared)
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

// sameSides is the condition that the fights ours and theirs name the same writers, or the same
// operators. Richer evidence knows an operator by more names, so one may have names that the other lacks.
// The number of accounts tells such a name from another writer.
func sameSides() string {
	const (
		ours   = `(coalesce(ours.rivals, '[]') || jsonb_build_array(ours.operator))`
		theirs = `(coalesce(theirs.rivals, '[]') || jsonb_build_array(theirs.operator))`
	)
	return `((` + ours + ` <@ ` + theirs + ` AND ours.rivals IS NOT NULL OR ` + theirs + ` <@ ` + ours + ` AND theirs.rivals IS NOT NULL)
			AND ours.accounts BETWEEN least(2, theirs.accounts) AND theirs.accounts
		OR ours.writers <@ theirs.writers AND theirs.writers <@ ours.writers AND ours.writers -> 1 IS NOT NULL)`
}
