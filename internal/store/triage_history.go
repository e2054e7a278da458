package store

import (
	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/store/query"
)

// withHistory makes an UPDATE of problems' triage record what it has set. It affects as many rows.
func withHistory(update string) string {
	return `
		WITH changed AS (` + update + ` RETURNING id, triage, triage_reason, triage_by, triage_at, muted_until)
		INSERT INTO triage_history (problem, state, reason, author, at, until) SELECT * FROM changed`
}

// queueHistoryMoves copies each problem's history to the problem that its incidents have moved to.
func queueHistoryMoves(batch *pgx.Batch, from, to []int64) {
	batch.Queue(`
		INSERT INTO triage_history (problem, number, state, reason, author, at, until, inherited)
		SELECT m.target, h.number, h.state, h.reason, h.author, h.at, h.until, true
		FROM (SELECT DISTINCT * FROM unnest($1::bigint[], $2::bigint[])) AS m (source, target)
		JOIN problems p ON p.id = m.target,
		LATERAL (SELECT * FROM triage_history WHERE problem = m.source ORDER BY number DESC LIMIT $3) AS h
		ON CONFLICT DO NOTHING`, from, to, query.MaxTriageHistory)
}

// queueTriageExpiry deletes the history that is too old to be shown, and forgets the retirement of
// a cluster of which nothing is left.
func queueTriageExpiry(batch *pgx.Batch) {
	batch.Queue(`
		DELETE FROM triage_history h USING (
			SELECT problem, number, row_number() OVER (PARTITION BY problem ORDER BY number DESC) AS place FROM triage_history
		) AS old WHERE old.place > $1 AND (h.problem, h.number) = (old.problem, old.number)`, query.MaxTriageHistory)
	batch.Queue(`
		DELETE FROM retired_clusters r
		WHERE NOT EXISTS (SELECT FROM sources WHERE cluster = r.cluster) AND NOT EXISTS (SELECT FROM problems WHERE cluster = r.cluster)`)
}
