package store

import (
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

func queueImages(batch *pgx.Batch, gains map[history.ImageKey]*history.Image, now model.Time) {
	type row = *history.Image
	var rows, failed []row
	var sighted []int64
	for _, gain := range gains {
		if gain.OnlyFailed {
			failed = append(failed, gain)
			continue
		}
		if rows = append(rows, gain); gain.Problem != 0 {
			sighted = append(sighted, int64(gain.Problem))
		}
	}
	queueRollouts(batch, rows)
	queuePasses(batch, rows, now)
	if len(failed) > 0 {
		batch.Queue(`
			UPDATE images i SET failed = i.failed + u.failed FROM unnest($1::bigint[], $2::text[], $3::bigint[]) AS u (runner, image, failed)
			WHERE (i.runner, i.image) = (u.runner, u.image)`,
			column(failed, runnerOf), column(failed, func(i row) string { return i.Image }), column(failed, func(i row) int64 { return i.Passes }))
	}
	if len(sighted) > 0 {
		// A sighting may be a regression, though it changes no incident.
		batch.Queue(`UPDATE problems SET stale = true WHERE id = ANY ($1) AND triage = 'resolved' AND NOT stale`, sighted)
	}
}

// runnerOf files the sightings of a problem's error under the problem's id.
func runnerOf(i *history.Image) int64 {
	if i.Problem != 0 {
		return int64(i.Problem)
	}
	return query.RunnerID(i.Cluster, i.Runner)
}

// queueRollouts has the regressions looked at again if a pod has started or an image has taken over,
// which changes no incident. It must come before queuePasses.
func queueRollouts(batch *pgx.Batch, rows []*history.Image) {
	type row = *history.Image
	if rows = slices.DeleteFunc(slices.Clone(rows), func(i row) bool { return i.Problem != 0 }); len(rows) == 0 {
		return
	}
	batch.Queue(reviewRegressions+` AND ($4 OR EXISTS (
		SELECT FROM unnest($1::bigint[], $2::text[], $3::bigint[]) AS u (runner, image, returned)
		WHERE NOT EXISTS (SELECT FROM images i WHERE (i.runner, i.image) = (u.runner, u.image) AND i.returned >= u.returned OFFSET 0)))`,
		column(rows, runnerOf), column(rows, func(i row) string { return i.Image }), column(rows, func(i row) int64 { return int64(i.Returned) }),
		slices.ContainsFunc(rows, func(i row) bool { return i.Runner == i.Starts() }))
}

func queuePasses(batch *pgx.Batch, rows []*history.Image, now model.Time) {
	if len(rows) == 0 {
		return
	}
	type row = *history.Image
	batch.Queue(`
		INSERT INTO images (runner, image, passes, first_seen, last_seen, returned, arrived)
		SELECT *, $7::timestamptz FROM unnest($1::bigint[], $2::text[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[])
		ON CONFLICT (runner, image) DO UPDATE SET passes = images.passes + excluded.passes, arrived = excluded.arrived,
			first_seen = least(images.first_seen, excluded.first_seen), last_seen = greatest(images.last_seen, excluded.last_seen),
			returned = greatest(images.returned, excluded.returned)`,
		column(rows, runnerOf),
		column(rows, func(i row) string { return i.Image }),
		column(rows, func(i row) int64 { return i.Passes }),
		column(rows, func(i row) int64 { return int64(i.FirstSeen) }),
		column(rows, func(i row) int64 { return int64(i.LastSeen) }),
		column(rows, func(i row) int64 { return int64(i.Returned) }),
		now.UTC())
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

// maxProblemImages is roughly how many images a problem keeps. The oldest are dropped first.
const maxProblemImages = 100
