package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// TrendSteps is the length of a [Trend].
	TrendSteps = 30
	// MaxTrend is how far back a trend goes.
	MaxTrend = 24 * time.Hour

	minute = model.Time(time.Minute)
)

// Trend is what a problem's incidents counted in equal steps of time, oldest first.
type Trend [TrendSteps]float64

// queueActivity spreads what each incident has gained over the minutes since it was last saved.
func queueActivity(batch *pgx.Batch, incidents []*history.Incident, before map[model.ID]storedIncident, now model.Time) {
	type slot struct{ problem, minute int64 }
	gains := map[slot]float64{}
	for _, incident := range incidents {
		gain, from := incident.Count, incident.FirstSeen
		if was, found := before[incident.ID]; found && was.problem == incident.Problem {
			gain, from = gain-was.count, min(was.lastSeen, incident.LastSeen)
		}
		if gain <= 0 {
			continue
		}
		until := incident.LastSeen + 1
		for at := max(from, now.Add(-MaxTrend)); at < min(until, now+minute); at = (at/minute + 1) * minute {
			share := float64(min(until, (at/minute+1)*minute)-at) / float64(until-from)
			gains[slot{int64(incident.Problem), int64(at / minute)}] += share * float64(gain)
		}
	}
	if len(gains) == 0 {
		return
	}
	slots := slices.Collect(maps.Keys(gains))
	batch.Queue(`
		INSERT INTO activity (problem, minute, count) SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::float8[])
		ON CONFLICT (problem, minute) DO UPDATE SET count = activity.count + excluded.count`,
		column(slots, func(s slot) int64 { return s.problem }),
		column(slots, func(s slot) int64 { return s.minute }),
		column(slots, func(s slot) float64 { return gains[s] }))
}

// Trends returns the problems' trends over a span that ends now. The span is rounded up
// to whole minutes a step, and is at most MaxTrend. A problem with no activity is left out.
func (s *Store) Trends(ctx context.Context, problems []model.ID, span time.Duration) (map[model.ID]Trend, error) {
	perStep := max(1, int64((min(span, MaxTrend)+TrendSteps*time.Minute-1)/(TrendSteps*time.Minute)))
	last := int64(model.At(s.now()) / minute)
	rows, _ := s.pool.Query(ctx, `
		SELECT problem, ($2 - minute) / $3, sum(count) FROM activity
		WHERE problem = ANY ($1) AND minute <= $2 AND minute > $4 GROUP BY 1, 2`,
		int64s(problems), last, perStep, last-perStep*TrendSteps)
	trends := map[model.ID]Trend{}
	var problem, stepsAgo int64
	var count float64
	if _, err := pgx.ForEachRow(rows, []any{&problem, &stepsAgo, &count}, func() error {
		trend := trends[model.ID(problem)]
		trend[TrendSteps-1-stepsAgo] = count
		trends[model.ID(problem)] = trend
		return nil
	}); err != nil {
		return nil, fmt.Errorf("read trends: %w", err)
	}
	return trends, nil
}
