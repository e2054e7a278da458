package store

import (
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/history"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/store/query"
)

const minute = model.Time(time.Minute)

// queueActivity records the data for trends. It spreads the increase in each incident's count
// evenly over the minutes since the incident was last saved.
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
		for at := max(from, now.Add(-query.MaxTrend)); at < min(until, now+minute); at = (at/minute + 1) * minute {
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
