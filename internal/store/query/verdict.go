package query

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/loopwatch/loopwatch/internal/detect/coverage"
	"github.com/loopwatch/loopwatch/internal/detect/verdict"
	"github.com/loopwatch/loopwatch/internal/model"
	"github.com/loopwatch/loopwatch/internal/text/format"
)

const (
	// StaleAfter is how long without logs makes the verdict "cannot tell".
	StaleAfter = 10 * time.Minute
	// lagLimit is how long evidence may wait to be evaluated.
	lagLimit = time.Minute
	// sourceCountsFor is how long after its last line what a source hides is held against the verdict.
	sourceCountsFor = 24 * time.Hour
	// maxDoubts bounds each kind of row that is read for a verdict.
	maxDoubts = 500
)

// inCluster is true of the rows of the cluster $1, or if that is empty, of all that are not retired.
const inCluster = `(cluster = $1 OR $1 = '' AND NOT ` + clusterRetired + `)`

// Verdict judges one cluster, or all if it is empty.
func (r *Reader) Verdict(ctx context.Context, cluster string) (verdict.Verdict, error) {
	o, err := r.overview(ctx, cluster)
	if err != nil {
		return verdict.Verdict{}, fmt.Errorf("read the verdict: %w", err)
	}
	if o.Retired {
		return verdict.OfRetired(cluster), nil
	}
	facts, err := r.verdictFacts(ctx, cluster, o, r.now())
	if err != nil {
		return verdict.Verdict{}, fmt.Errorf("read the verdict: %w", err)
	}
	return verdict.Of(facts), nil
}

func (r *Reader) verdictFacts(ctx context.Context, cluster string, o Overview, now time.Time) (f verdict.Facts, err error) {
	fullest, err := r.usage(ctx, cluster, 1)
	if err != nil {
		return f, err
	}
	f = verdict.Facts{
		Now: model.At(now), Critical: o.Critical, Warning: o.Warning, Silenced: o.Silenced,
		Empty: o.LastArrival == nil, Blind: blindSpots(o, fullest, now),
	}
	if f.Sources, err = r.currentOperators(ctx, cluster, now); err != nil {
		return f, err
	}
	if f.Wrapped, err = r.wrappedSources(ctx, cluster, now); err != nil {
		return f, err
	}
	// What is in doubt is chosen here by its arrival, and then in package verdict by its own time.
	if f.Objects, err = ObjectsWhere(ctx, r.pool, inCluster+` AND failure_lapses > $2 AND NOT EXISTS (
			SELECT FROM incidents i WHERE i.object = objects.id AND severity >= 2 AND (`+harmfulNow+`
				OR body ->> 'ending' = 'recovered' AND i.last_seen >= failed_at))
		ORDER BY failure_lapses DESC, id LIMIT $3`, cluster, now, maxDoubts); err != nil {
		return f, err
	}
	f.Incidents, err = r.doubtfulIncidents(ctx, cluster, now)
	f.Clipped = len(f.Objects) == maxDoubts || len(f.Incidents) == maxDoubts
	return f, err
}

func (r *Reader) currentOperators(ctx context.Context, cluster string, now time.Time) ([]coverage.Source, error) {
	rows, _ := r.pool.Query(ctx, `
		SELECT `+sourceColumns+` FROM sources WHERE `+inCluster+` AND (used + controller_lines > 0 OR heartbeat IS NOT NULL) AND arrived > $2
		ORDER BY heartbeat IS NULL, lines DESC, id LIMIT $3`, cluster, now.Add(-sourceCountsFor), MaxPageSize)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (coverage.Source, error) {
		source, err := scanSource(row)
		// A server's counts are for all time, so one sampled second would be held against it for ever.
		source.Gaps = slices.DeleteFunc(source.Gaps, func(gap coverage.Gap) bool { return gap.Kind == coverage.Sampled })
		return source, err
	})
}

// wrappedSources returns those that have lately sent records whose lines could not be taken out.
func (r *Reader) wrappedSources(ctx context.Context, cluster string, now time.Time) ([]coverage.Source, error) {
	rows, _ := r.pool.Query(ctx, `SELECT `+sourceColumns+` FROM sources WHERE `+inCluster+` AND wrapped > $2 ORDER BY lines DESC, id LIMIT $3`,
		cluster, now.Add(-verdict.DoubtLasts), maxDoubts)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (coverage.Source, error) { return scanSource(row) })
}

// doubtfulIncidents returns the recent ones whose end was not seen, unless their problem is silenced.
// It names every severity, since the time comes second in their index.
func (r *Reader) doubtfulIncidents(ctx context.Context, cluster string, now time.Time) ([]model.Incident, error) {
	rows, _ := r.pool.Query(ctx, `
		SELECT body, problem, NULL::json FROM incidents
		WHERE `+inCluster+` AND severity IN (1, 2, 3) AND doubted_since > $2
			AND NOT EXISTS (SELECT FROM problems p WHERE p.id = problem AND `+silencedAt("$3")+`)
		ORDER BY severity DESC, doubted_since DESC, id LIMIT $4`, cluster, now.Add(-verdict.DoubtLasts), int64(model.At(now)), maxDoubts)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (model.Incident, error) { return scanIncident(row) })
}

// blindSpots gives the reasons why evidence may not be reaching the detector.
func blindSpots(o Overview, fullest []ClusterUsage, now time.Time) (reasons []string) {
	olderThan := func(t *time.Time, limit time.Duration) bool { return t != nil && now.Sub(*t) > limit }
	// What waits in the inbox has not counted as an arrival yet.
	lagging := olderThan(o.WaitingSince, lagLimit)
	if o.Uncollected != "" && !lagging {
		reasons = append(reasons, "the collector in cluster "+o.Uncollected+" has stopped")
	}
	switch {
	case lagging:
		reasons = append(reasons, "evaluation is "+format.Duration(now.Sub(*o.WaitingSince))+" behind the logs")
	case o.LastArrival == nil:
	case olderThan(o.LastArrival, StaleAfter):
		reasons = append(reasons, "logs have stopped arriving")
	case o.Used == 0:
		reasons = append(reasons, "no line has named an object")
	case olderThan(o.QuietSince, StaleAfter):
		reasons = append(reasons, "logs from cluster "+o.Quietest+" have stopped arriving")
	case o.Unread != "":
		reasons = append(reasons, "no line from cluster "+o.Unread+" has named an object")
	}
	for _, u := range fullest {
		if u.Full() {
			reasons = append(reasons, "cluster "+u.Cluster+" is at its limit of "+format.Plural(u.Limit, "object")+", so new ones go unseen")
		}
	}
	return reasons
}
