package query

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/detect"
	"github.com/loopwatch/loopwatch/internal/detect/rules"
	"github.com/loopwatch/loopwatch/internal/model"
)

// withdrawWithin is how long a regression may still be explained by the late logs of a rollout.
const withdrawWithin = 5 * time.Minute

// Regression is what a problem has shown since it was marked resolved, and no rollout explains.
type Regression struct {
	Problem model.ID
	// Triage is the problem's present one, and Resolved when it was marked resolved.
	Triage   model.Triage
	Resolved model.Time
	// What was Seen, and in which Image. Seen is zero if nothing was.
	What, Image string
	Seen        model.Time
}

// comeback is a problem as it was marked resolved, with the harm that it has done since.
type comeback struct {
	model.Problem
	present model.Triage
	// ran has the images of the incidents since.
	ran []string
}

// Regressions judges those of the given problems that someone has marked resolved, and those that
// have only just regressed. For these, an incident that has ended since still counts.
func Regressions(ctx context.Context, db Querier, ids []int64, now model.Time) ([]Regression, error) {
	rows, _ := db.Query(ctx, `SELECT `+problemColumns+`, triage_images, resolved, coalesce(since.seen, 0), since.ran FROM problems, LATERAL (
			SELECT CASE triage WHEN 'resolved' THEN triage_at ELSE (
				SELECT max(at) FROM triage_history WHERE problem = problems.id AND state = 'resolved' AND at <= triage_at) END AS resolved OFFSET 0
		) AS marked, LATERAL (
			SELECT max(i.last_seen) AS seen, array_remove(array_agg(DISTINCT image), NULL) AS ran
			FROM incidents i LEFT JOIN LATERAL json_array_elements_text(i.body -> 'images') AS image ON true
			WHERE i.problem = problems.id AND i.severity > 1 AND i.last_seen > resolved
				AND (i.current_severity > 1 OR i.first_seen > resolved OR triage = 'regressed')
		) AS since
		WHERE id = ANY ($1) AND (triage = 'resolved' OR triage = 'regressed' AND triage_at >= $2) AND resolved IS NOT NULL
			AND (since.seen IS NOT NULL OR EXISTS (SELECT FROM images WHERE runner = problems.id AND images.last_seen > resolved))`,
		ids, int64(now.Add(-withdrawWithin)))
	comebacks, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (c comeback, err error) {
		var known []string
		var resolved, seen model.Time
		c.Problem, err = scanProblem(row, now, &known, &resolved, &seen, &c.ran)
		c.present = c.Triage
		c.Images, c.LastSeen, c.Triage.At = known, seen, resolved
		return c, err
	})
	if err != nil {
		return nil, fmt.Errorf("read resolved problems: %w", err)
	}
	var runners []int64
	for _, c := range comebacks {
		runners = append(runners, int64(c.ID), RunnerID(c.Cluster, c.Runner()), RunnerID(c.Cluster, c.Runner().Starts()))
	}
	runs, err := imageRuns(ctx, db, runners)
	if err != nil {
		return nil, err
	}
	regressions := make([]Regression, len(comebacks))
	for i, c := range comebacks {
		passes, starts, sightings := runs[RunnerID(c.Cluster, c.Runner())], runs[RunnerID(c.Cluster, c.Runner().Starts())], runs[int64(c.ID)]
		regressions[i] = c.judge(passes, starts, sightings)
		if regressions[i].Seen == 0 && c.present.State == model.TriageRegressed {
			regressions[i] = c.judge(c.beforeRegression(passes), c.beforeRegression(starts), sightings)
		}
	}
	return regressions, nil
}

// beforeRegression leaves out what new images did after a regression, which does not make that a false one.
func (c comeback) beforeRegression(runs []model.ImageRun) (before []model.ImageRun) {
	for _, run := range runs {
		if !slices.Contains(c.Images, run.Image) {
			if run.FirstSeen >= c.present.At {
				continue
			}
			if run.Returned >= c.present.At {
				run.Returned = 0
			}
			if run.LastSeen >= c.present.At {
				run.LastSeen = run.FirstSeen
			}
		}
		before = append(before, run)
	}
	return before
}

func (c comeback) judge(passes, starts, sightings []model.ImageRun) Regression {
	r := Regression{Problem: c.ID, Triage: c.present, Resolved: c.Triage.At}
	if seen, found := detect.SeenAgain(c.Problem, passes, starts, sightings); found {
		r.What, r.Image, r.Seen = "The same error was logged", seen.Image, seen.LastSeen
		return r
	}
	blamed := slices.DeleteFunc(slices.Clone(c.ran), func(image string) bool { return slices.Contains(c.Images, image) })
	if len(blamed) == 0 {
		if c.LastSeen == 0 || detect.RollingOut(c.Problem, passes, starts) {
			return r
		}
		blamed = c.ran
	}
	r.What, r.Seen = "The "+rules.Of(c.Type).Noun+" was seen again", c.LastSeen
	var last model.Time
	for _, image := range blamed {
		at := slices.IndexFunc(passes, func(run model.ImageRun) bool { return run.Image == image })
		if at >= 0 && passes[at].LastSeen > last {
			r.Image, last = image, passes[at].LastSeen
		} else if r.Image == "" {
			r.Image = image
		}
	}
	return r
}

// Regression tells what was seen that made the problem regress, if it is regressed.
func (p ProblemDetail) Regression() string {
	for _, change := range p.History {
		if change.State == model.TriageRegressed && p.Triage.State == change.State && p.Triage.At == change.At {
			return string(change.Reason)
		}
	}
	return ""
}

// storedRegression reads a regression's entry in the history, whose until is when the evidence was
// seen. An entry without one has the reason and the author of the one that marked it resolved.
func storedRegression(stored model.Triage) model.Triage {
	entry := model.Triage{State: stored.State, At: stored.At}
	if stored.Until != 0 {
		entry.Reason = stored.Reason
	}
	return entry
}
