package store

import (
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
)

// A problem's totals cost the same however many incidents it has. Its sums are adjusted with each
// write of incidents, and the rest is read from the ends of indexes. [detect.Analyse] sums problems
// up in memory, and a test in package worker compares the two.

// member is an object in a problem.
type member struct{ problem, object model.ID }

// problemSums holds what a transaction's writes of incidents have added to each member.
type problemSums map[member]struct{ incidents, count int64 }

func (s problemSums) add(m member, incidents, count int64) {
	sum := s[m]
	sum.incidents += incidents
	sum.count += count
	s[m] = sum
}

// queue adjusts the sums, and marks the problems as stale. It must follow the writes, under totalsLock.
func (s problemSums) queue(batch *pgx.Batch) {
	if len(s) == 0 {
		return
	}
	members := slices.Collect(maps.Keys(s))
	// An object is in a problem if it has incidents there, and was before if it has more than it gained.
	batch.Queue(`
		UPDATE problems p SET stale = true, incidents = p.incidents + d.incidents, objects = p.objects + d.objects, count = p.count + d.count
		FROM (
			SELECT problem, sum(gained) AS incidents, sum(count) AS count, sum(CASE WHEN gained = 0 THEN 0 ELSE (
				SELECT (count(*) > 0)::int - (count(*) > gained)::int
				FROM (SELECT FROM incidents i WHERE i.object = m.object AND i.problem = m.problem LIMIT greatest(gained, 0) + 1) AS present
			) END) AS objects
			FROM unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[]) AS m (problem, object, gained, count) GROUP BY 1
		) AS d WHERE p.id = d.problem`,
		column(members, func(m member) int64 { return int64(m.problem) }),
		column(members, func(m member) int64 { return int64(m.object) }),
		column(members, func(m member) int64 { return s[m].incidents }),
		column(members, func(m member) int64 { return s[m].count }))
}

// deletedIncident is what a DELETE returns of an incident, for [queueDeleted].
type deletedIncident struct {
	Problem, Object model.ID
	Count           int64
}

// queueDeleted takes incidents that were just deleted out of their problems' totals and alerts.
// The problems stay stale, since a sweep may have left their triage to [Store.SumUpProblems].
func queueDeleted(batch *pgx.Batch, deleted []deletedIncident, now model.Time) {
	if len(deleted) == 0 {
		return
	}
	sums := problemSums{}
	for _, d := range deleted {
		sums.add(member{d.Problem, d.Object}, -1, -d.Count)
	}
	problems := column(deleted, func(d deletedIncident) int64 { return int64(d.Problem) })
	slices.Sort(problems)
	problems = slices.Compact(problems)
	sums.queue(batch)
	queueProblemTotals(batch, problems, true)
	queueAlerts(batch, problems, now)
}

// queueProblemTotals sets the totals that are no sums. The worst incident of each harm rank tells
// the severities. The problem is given as a range, which keeps it in the order: with =, the planner
// may look for it in an index of all problems' incidents.
func queueProblemTotals(batch *pgx.Batch, problems []int64, stale bool) {
	batch.Queue(`
		UPDATE problems p SET stale = $5, (severity, current_severity, harm, first_seen, last_seen, worst, summary, advice, cause) = (
			SELECT t.severity, t.current_severity, ($2::smallint[])[t.current_severity * $3 + t.severity + 1],
				coalesce((SELECT first_seen FROM incidents WHERE problem BETWEEN p.id AND p.id ORDER BY problem, first_seen LIMIT 1), 0),
				coalesce((SELECT last_seen FROM incidents WHERE problem BETWEEN p.id AND p.id ORDER BY problem DESC, last_seen DESC LIMIT 1), 0),
				coalesce(w.id, 0), coalesce(w.body ->> 'summary', ''), coalesce(w.body ->> 'advice', ''),
				CASE WHEN w.type = p.type THEN w.cause ELSE p.cause END
			FROM (
				SELECT coalesce(max(severity), 0) AS severity, coalesce(max(current_severity), 0) AS current_severity,
					(max(ARRAY[harm, id]))[2] AS worst
				FROM unnest($4::smallint[]) AS rank, LATERAL (
					SELECT id, harm, severity, current_severity FROM incidents WHERE problem >= p.id AND (problem, harm) <= (p.id, rank)
					ORDER BY problem DESC, harm DESC, count DESC, -id DESC LIMIT 1) AS first
			) AS t LEFT JOIN incidents w ON w.id = t.worst)
		WHERE p.id = ANY ($1)`, problems, harmRanks(), int(severities), slices.Compact(slices.Sorted(slices.Values(harmRanks()))), stale)
}

const severities = model.SeverityCritical + 1

// harmRanks lists [model.Problem.HarmRank] for each pair of current and highest severity, so that
// SQL needs no formula of its own.
func harmRanks() []int16 {
	ranks := make([]int16, 0, severities*severities)
	for current := range severities {
		for highest := range severities {
			ranks = append(ranks, int16(model.Problem{CurrentSeverity: min(current, highest), Severity: highest}.HarmRank()))
		}
	}
	return ranks
}
