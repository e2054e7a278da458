package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/model"
)

// Regressions returns those of the given problems that someone has marked resolved, and that have
// done harm, or shown their error, since in a way that no rollout explains.
func Regressions(ctx context.Context, db Querier, ids []int64, now model.Time) (back []int64, err error) {
	rows, _ := db.Query(ctx, `SELECT `+problemColumns+`, triage_images, coalesce(since.seen, 0), since.ran FROM problems, LATERAL (
			SELECT max(i.last_seen) AS seen, array_remove(array_agg(DISTINCT image), NULL) AS ran
			FROM incidents i LEFT JOIN LATERAL json_array_elements_text(i.body -> 'images') AS image ON true
			WHERE i.problem = problems.id AND i.severity > 1 AND i.last_seen > triage_at AND (i.current_severity > 1 OR i.first_seen > triage_at)
		) AS since
		WHERE triage = 'resolved' AND id = ANY ($1) AND (since.seen IS NOT NULL OR EXISTS (SELECT FROM images WHERE runner = problems.id AND images.last_seen > triage_at))`, ids)
	harmful, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (model.Problem, error) {
		var known, ran []string
		var seen model.Time
		p, err := scanProblem(row, now, &known, &seen, &ran)
		if slices.ContainsFunc(ran, func(image string) bool { return !slices.Contains(known, image) }) {
			back = append(back, int64(p.ID))
		}
		p.Images, p.LastSeen = known, seen
		return p, err
	})
	if err != nil {
		return nil, fmt.Errorf("read resolved problems: %w", err)
	}
	var runners []int64
	for _, p := range harmful {
		runners = append(runners, int64(p.ID), RunnerID(p.Cluster, p.Runner()), RunnerID(p.Cluster, p.Runner().Starts()))
	}
	runs, err := imageRuns(ctx, db, runners)
	if err != nil {
		return nil, err
	}
	for _, p := range harmful {
		passes, starts := runs[RunnerID(p.Cluster, p.Runner())], runs[RunnerID(p.Cluster, p.Runner().Starts())]
		if p.LastSeen != 0 && !detect.RollingOut(p, passes, starts) || detect.SeenAgain(p, passes, starts, runs[int64(p.ID)]) {
			back = append(back, int64(p.ID))
		}
	}
	return back, nil
}
