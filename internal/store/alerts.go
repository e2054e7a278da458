package store

import (
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
)

// To Prometheus, an alert with another label is another alert. So a fault's labels are fixed when
// it first rises above info, and follow its incidents from problem to problem.

const (
	// alertPending is the rules' wait. Nobody has been told of a younger alert.
	alertPending = 2 * time.Minute
	// alertKept is longer than the five minutes for which the rules let an alert outlast its problem.
	alertKept = 10 * time.Minute
	// An alert's text changes at once freeRevisions times, and after that once in revisionInterval.
	freeRevisions    = 10
	revisionInterval = time.Hour
)

// queueAlertMoves hands a problem's alert on to the problem that its harmful incidents move to,
// unless that one has an alert that may have fired.
func queueAlertMoves(batch *pgx.Batch, moves []move, now model.Time) {
	var from, to []int64
	for _, m := range moves {
		if m.harmful {
			from, to = append(from, int64(m.from)), append(to, int64(m.to))
		}
	}
	batch.Queue(`
		INSERT INTO alerts AS a (problem, first_problem, operator, operator_namespace, controller, type, cause, pod_labels, began, revisions)
		SELECT DISTINCT ON (m.target) m.target, first_problem, operator, operator_namespace, controller, type, cause, pod_labels, began, revisions
		FROM unnest($1::bigint[], $2::bigint[]) AS m (source, target) JOIN alerts ON problem = m.source
		WHERE ended IS NULL OR ended >= $3
		ORDER BY m.target, began, first_problem
		ON CONFLICT (problem) DO UPDATE SET
			first_problem = excluded.first_problem, operator = excluded.operator, operator_namespace = excluded.operator_namespace,
			controller = excluded.controller, type = excluded.type, cause = excluded.cause, pod_labels = excluded.pod_labels,
			began = excluded.began, ended = NULL, revisions = excluded.revisions,
			text = CASE WHEN a.first_problem = excluded.first_problem THEN a.text END
		WHERE a.ended IS NOT NULL OR a.began > greatest(excluded.began, $4)`,
		from, to, int64(now.Add(-alertKept)), int64(now.Add(-alertPending)))
}

// queueAlerts begins, ends and words the alerts of problems that have just been summed up.
func queueAlerts(batch *pgx.Batch, problems []int64, now model.Time) {
	batch.Queue(`DELETE FROM alerts WHERE problem = ANY ($1) AND ended < $2`, problems, int64(now.Add(-alertKept)))
	batch.Queue(`
		UPDATE alerts a SET ended = CASE WHEN p.current_severity < 2 THEN $2::bigint END FROM problems p
		WHERE p.id = ANY ($1) AND a.problem = p.id AND (p.current_severity < 2) = (a.ended IS NULL)`, problems, int64(now))
	batch.Queue(`
		INSERT INTO alerts (problem, first_problem, operator, operator_namespace, controller, type, cause, began)
		SELECT id, id, operator, operator_namespace, controller, type, cause, $2 FROM problems
		WHERE id = ANY ($1) AND current_severity >= 2
		ON CONFLICT DO NOTHING`, problems, int64(now))
	batch.Queue(`
		UPDATE alerts a SET pod_labels = s.pod_labels FROM problems p, sources s
		WHERE p.id = ANY ($1) AND a.problem = p.id AND a.pod_labels IS NULL AND s.pod_labels IS NOT NULL
			AND (s.cluster, s.namespace, s.name) = (p.cluster, coalesce(a.operator_namespace, ''), a.operator)`, problems)
	batch.Queue(`
		UPDATE alerts a SET diagnosis = d.diagnosis, incident = w.id, revisions = a.revisions + 1,
			text = jsonb_build_object('at', $2::bigint, 'summary', p.summary, 'advice', p.advice,
				'error', w.body ->> 'error', 'field', w.body ->> 'field', 'writers', w.body -> 'writers')
		FROM problems p JOIN incidents w ON w.id = p.worst,
			LATERAL (SELECT concat_ws(' ', p.cause, p.current_severity, w.body ->> 'field', w.body ->> 'writers', w.body ->> 'error' IS NULL)) AS d (diagnosis)
		WHERE p.id = ANY ($1) AND a.problem = p.id AND a.ended IS NULL AND (
			a.text IS NULL
			OR (a.revisions < $3 OR (a.text ->> 'at')::bigint <= $4)
				AND (a.diagnosis <> d.diagnosis OR NOT EXISTS (SELECT FROM incidents WHERE id = a.incident AND problem = p.id AND current_severity > 1)))`,
		problems, int64(now), freeRevisions, int64(now.Add(-revisionInterval)))
}
