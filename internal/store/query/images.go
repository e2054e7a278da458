package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/detect"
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
	runners := make([]int64, len(problems))
	for i, p := range problems {
		runners[i] = RunnerID(p.Cluster, p.Runner())
	}
	rows, _ := db.Query(ctx, `SELECT runner, image, passes, first_seen, last_seen FROM images WHERE runner = ANY ($1)`, runners)
	runs := map[int64][]model.ImageRun{}
	var runner int64
	var run model.ImageRun
	if _, err := pgx.ForEachRow(rows, []any{&runner, &run.Image, &run.Passes, &run.FirstSeen, &run.LastSeen}, func() error {
		runs[runner] = append(runs[runner], run)
		return nil
	}); err != nil {
		return fmt.Errorf("read images: %w", err)
	}
	for i := range problems {
		detect.PlaceInImages(&problems[i], runs[runners[i]])
	}
	return nil
}
