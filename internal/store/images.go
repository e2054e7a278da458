package store

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
)

func runnerID(cluster string, runner model.Runner) int64 {
	return int64(model.NewID("runner", cluster, runner.Namespace, runner.Name, runner.Controller))
}

func queueImages(batch *pgx.Batch, gains map[history.ImageKey]*history.Image, now model.Time) {
	if len(gains) == 0 {
		return
	}
	type row = *history.Image
	rows := slices.Collect(maps.Values(gains))
	batch.Queue(`
		INSERT INTO images (runner, image, passes, first_seen, last_seen, arrived)
		SELECT *, $6::timestamptz FROM unnest($1::bigint[], $2::text[], $3::bigint[], $4::bigint[], $5::bigint[])
		ON CONFLICT (runner, image) DO UPDATE SET passes = images.passes + excluded.passes, arrived = excluded.arrived,
			first_seen = least(images.first_seen, excluded.first_seen), last_seen = greatest(images.last_seen, excluded.last_seen)`,
		column(rows, func(i row) int64 { return runnerID(i.Cluster, i.Runner) }),
		column(rows, func(i row) string { return i.Image }),
		column(rows, func(i row) int64 { return i.Passes }),
		column(rows, func(i row) int64 { return int64(i.FirstSeen) }),
		column(rows, func(i row) int64 { return int64(i.LastSeen) }),
		now.UTC())
}

// querier is a pool or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// tellImages finds the image that each problem began in, and the one that it has gone since.
func tellImages(ctx context.Context, db querier, problems []model.Problem) error {
	if !slices.ContainsFunc(problems, func(p model.Problem) bool { return len(p.Images) > 0 }) {
		return nil
	}
	rows, _ := db.Query(ctx, `SELECT runner, image, passes, first_seen, last_seen FROM images WHERE runner = ANY ($1)`,
		column(problems, func(p model.Problem) int64 { return runnerID(p.Cluster, p.Runner()) }))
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
		problems[i].TellImages(runs[runnerID(problems[i].Cluster, problems[i].Runner())])
	}
	return nil
}

// queueProblemImages adds to each problem the images that its incidents were seen in.
func queueProblemImages(batch *pgx.Batch, incidents []*history.Incident) {
	type sighting struct {
		problem model.ID
		image   string
	}
	seen := map[sighting]bool{}
	for _, incident := range incidents {
		for _, image := range incident.HarmfulImages() {
			seen[sighting{incident.Problem, image}] = true
		}
	}
	if len(seen) == 0 {
		return
	}
	rows := slices.Collect(maps.Keys(seen))
	batch.Queue(`
		UPDATE problems p SET images = (p.images || ARRAY(SELECT unnest(s.images) EXCEPT SELECT unnest(p.images)))[greatest(1, cardinality(p.images) - $3):]
		FROM (SELECT problem, array_agg(image) AS images FROM unnest($1::bigint[], $2::text[]) AS u (problem, image) GROUP BY 1) AS s
		WHERE p.id = s.problem AND NOT p.images @> s.images`,
		column(rows, func(s sighting) int64 { return int64(s.problem) }),
		column(rows, func(s sighting) string { return s.image }), maxProblemImages)
}

// maxProblemImages is roughly how many images a problem remembers, the latest kept.
const maxProblemImages = 100
