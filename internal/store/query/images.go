package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// RunnerID is the key of a runner in the table images.
func RunnerID(cluster string, runner model.Runner) int64 {
	return int64(model.NewID("runner", cluster, runner.Namespace, runner.Name, runner.Controller))
}

// addImages sets each problem's FirstSeenIn and GoneSince from the images that its operator has
// run.
func addImages(ctx context.Context, db Querier, problems []model.Problem) error {
	if !slices.ContainsFunc(problems, func(p model.Problem) bool { return len(p.Images) > 0 }) {
		return nil
	}
	runners := make([]int64, len(problems), 2*len(problems))
	for i, p := range problems {
		runners[i] = RunnerID(p.Cluster, p.Runner())
		runners = append(runners, int64(p.ID))
	}
	runs, err := imageRuns(ctx, db, runners)
	if err != nil {
		return err
	}
	var gone []int64
	for i := range problems {
		if detect.PlaceInImages(&problems[i], runs[runners[i]], runs[int64(problems[i].ID)], nil); problems[i].GoneSince != nil {
			gone = append(gone, int64(problems[i].ID))
		}
	}
	changed, err := changedIn(ctx, db, gone)
	for i := range problems {
		if images := changed[problems[i].ID]; images != nil {
			problems[i].GoneSince = nil
			detect.PlaceInImages(&problems[i], runs[runners[i]], runs[int64(problems[i].ID)], images)
		}
	}
	return err
}

// imageRuns reads the images of runners. For a problem's id, it reads those that its error was seen in.
func imageRuns(ctx context.Context, db Querier, runners []int64) (map[int64][]model.ImageRun, error) {
	runs := map[int64][]model.ImageRun{}
	if len(runners) == 0 {
		return runs, nil
	}
	rows, _ := db.Query(ctx, `SELECT runner, image, passes, failed, first_seen, last_seen, returned FROM images WHERE runner = ANY ($1)`, runners)
	var runner int64
	var run model.ImageRun
	if _, err := pgx.ForEachRow(rows, []any{&runner, &run.Image, &run.Passes, &run.Failed, &run.FirstSeen, &run.LastSeen, &run.Returned}, func() error {
		runs[runner] = append(runs[runner], run)
		return nil
	}); err != nil {
		return nil, fmt.Errorf("read images: %w", err)
	}
	return runs, nil
}

// changedIn lists for each problem the images in which its trouble went on with another cause.
func changedIn(ctx context.Context, db Querier, problems []int64) (map[model.ID][]string, error) {
	changed := map[model.ID][]string{}
	if len(problems) == 0 {
		return changed, nil
	}
	rows, _ := db.Query(ctx, `
		SELECT DISTINCT p.id, unnest(other.images) FROM problems p JOIN problems other
			ON other.cluster = p.cluster AND other.type = p.type AND other.id <> p.id AND other.`+listed+` AND NOT p.images @> other.images
			AND (other.operator, other.operator_namespace, other.controller) IS NOT DISTINCT FROM (p.operator, p.operator_namespace, p.controller)
		WHERE p.id = ANY ($1) AND (p.type = $2 OR EXISTS (
			SELECT FROM incidents ours JOIN incidents theirs USING (object) WHERE ours.problem = p.id AND theirs.problem = other.id AND theirs.severity > 1))`,
		problems, string(rules.TypeHotLoop))
	var id model.ID
	var image string
	if _, err := pgx.ForEachRow(rows, []any{&id, &image}, func() error {
		changed[id] = append(changed[id], image)
		return nil
	}); err != nil {
		return nil, fmt.Errorf("read the images of related problems: %w", err)
	}
	return changed, nil
}
