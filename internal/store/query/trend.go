package query

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/model"
)

const (
	// TrendSteps is the length of a [Trend].
	TrendSteps = 30
	// MaxTrend is how far back a trend goes.
	MaxTrend = 24 * time.Hour
)

// Trend is what a problem's incidents counted in equal steps of time, oldest first.
type Trend [TrendSteps]float64

// Trends returns the problems' trends over a span that ends now. The span is at most MaxTrend, and
// each step is rounded up to whole minutes. A problem with no activity is left out.
func (r *Reader) Trends(ctx context.Context, problems []model.ID, span time.Duration) (map[model.ID]Trend, error) {
	perStep := max(1, int64((min(span, MaxTrend)+TrendSteps*time.Minute-1)/(TrendSteps*time.Minute)))
	last := int64(model.At(r.now()) / model.Time(time.Minute))
	ids := make([]int64, len(problems))
	for i, id := range problems {
		ids[i] = int64(id)
	}
	rows, _ := r.pool.Query(ctx, `
		SELECT problem, ($2 - minute) / $3, sum(count) FROM activity
		WHERE problem = ANY ($1) AND minute <= $2 AND minute > $4 GROUP BY 1, 2`,
		ids, last, perStep, last-perStep*TrendSteps)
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
